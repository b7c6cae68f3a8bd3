/* Building and reading short texts, the same way under any locale. */
#ifndef KILN_RUNTIME_TEXT_H
#define KILN_RUNTIME_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Appends to a string in a buffer of `size` bytes, cutting off what does not fit. */
__attribute__((format(printf, 3, 4))) void kiln_append(char *text, size_t size, const char *format,
                                                       ...);
/* The same with no format, which is many times quicker. */
void kiln_append_text(char *text, size_t size, const char *more);
/* Appends "a, b, c", one word a call. */
void kiln_append_word(char *text, size_t size, const char *word);
void kiln_append_integers(char *text, size_t size, const int64_t *values, int count,
                          char separator);
/* With as few digits as read back exactly. */
void kiln_append_number(char *text, size_t size, double value);

/* False unless the whole text is a number that f64 can hold. */
bool kiln_read_number(const char *text, double *value);

#endif
