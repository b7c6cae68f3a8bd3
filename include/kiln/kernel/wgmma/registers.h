/* wgmma names each register of its accumulators, so each N has its own list of operands.
 * KILN_WGMMA_N24(x, c) is x(1, c) up to x(11, c): all but the first of a thread's N / 2. */
#ifndef KILN_KERNEL_WGMMA_REGISTERS_H
#define KILN_KERNEL_WGMMA_REGISTERS_H

/* clang-format off */
#define KILN_WGMMA_N8(x, c) x(1, c) x(2, c) x(3, c)
#define KILN_WGMMA_N16(x, c) KILN_WGMMA_N8(x, c) x(4, c) x(5, c) x(6, c) x(7, c)
#define KILN_WGMMA_N24(x, c) KILN_WGMMA_N16(x, c) x(8, c) x(9, c) x(10, c) x(11, c)
#define KILN_WGMMA_N32(x, c) KILN_WGMMA_N24(x, c) x(12, c) x(13, c) x(14, c) x(15, c)
#define KILN_WGMMA_N40(x, c) KILN_WGMMA_N32(x, c) x(16, c) x(17, c) x(18, c) x(19, c)
#define KILN_WGMMA_N48(x, c) KILN_WGMMA_N40(x, c) x(20, c) x(21, c) x(22, c) x(23, c)
#define KILN_WGMMA_N56(x, c) KILN_WGMMA_N48(x, c) x(24, c) x(25, c) x(26, c) x(27, c)
#define KILN_WGMMA_N64(x, c) KILN_WGMMA_N56(x, c) x(28, c) x(29, c) x(30, c) x(31, c)
#define KILN_WGMMA_N72(x, c) KILN_WGMMA_N64(x, c) x(32, c) x(33, c) x(34, c) x(35, c)
#define KILN_WGMMA_N80(x, c) KILN_WGMMA_N72(x, c) x(36, c) x(37, c) x(38, c) x(39, c)
#define KILN_WGMMA_N88(x, c) KILN_WGMMA_N80(x, c) x(40, c) x(41, c) x(42, c) x(43, c)
#define KILN_WGMMA_N96(x, c) KILN_WGMMA_N88(x, c) x(44, c) x(45, c) x(46, c) x(47, c)
#define KILN_WGMMA_N104(x, c) KILN_WGMMA_N96(x, c) x(48, c) x(49, c) x(50, c) x(51, c)
#define KILN_WGMMA_N112(x, c) KILN_WGMMA_N104(x, c) x(52, c) x(53, c) x(54, c) x(55, c)
#define KILN_WGMMA_N120(x, c) KILN_WGMMA_N112(x, c) x(56, c) x(57, c) x(58, c) x(59, c)
#define KILN_WGMMA_N128(x, c) KILN_WGMMA_N120(x, c) x(60, c) x(61, c) x(62, c) x(63, c)
#define KILN_WGMMA_N136(x, c) KILN_WGMMA_N128(x, c) x(64, c) x(65, c) x(66, c) x(67, c)
#define KILN_WGMMA_N144(x, c) KILN_WGMMA_N136(x, c) x(68, c) x(69, c) x(70, c) x(71, c)
#define KILN_WGMMA_N152(x, c) KILN_WGMMA_N144(x, c) x(72, c) x(73, c) x(74, c) x(75, c)
#define KILN_WGMMA_N160(x, c) KILN_WGMMA_N152(x, c) x(76, c) x(77, c) x(78, c) x(79, c)
#define KILN_WGMMA_N168(x, c) KILN_WGMMA_N160(x, c) x(80, c) x(81, c) x(82, c) x(83, c)
#define KILN_WGMMA_N176(x, c) KILN_WGMMA_N168(x, c) x(84, c) x(85, c) x(86, c) x(87, c)
#define KILN_WGMMA_N184(x, c) KILN_WGMMA_N176(x, c) x(88, c) x(89, c) x(90, c) x(91, c)
#define KILN_WGMMA_N192(x, c) KILN_WGMMA_N184(x, c) x(92, c) x(93, c) x(94, c) x(95, c)
#define KILN_WGMMA_N200(x, c) KILN_WGMMA_N192(x, c) x(96, c) x(97, c) x(98, c) x(99, c)
#define KILN_WGMMA_N208(x, c) KILN_WGMMA_N200(x, c) x(100, c) x(101, c) x(102, c) x(103, c)
#define KILN_WGMMA_N216(x, c) KILN_WGMMA_N208(x, c) x(104, c) x(105, c) x(106, c) x(107, c)
#define KILN_WGMMA_N224(x, c) KILN_WGMMA_N216(x, c) x(108, c) x(109, c) x(110, c) x(111, c)
#define KILN_WGMMA_N232(x, c) KILN_WGMMA_N224(x, c) x(112, c) x(113, c) x(114, c) x(115, c)
#define KILN_WGMMA_N240(x, c) KILN_WGMMA_N232(x, c) x(116, c) x(117, c) x(118, c) x(119, c)
#define KILN_WGMMA_N248(x, c) KILN_WGMMA_N240(x, c) x(120, c) x(121, c) x(122, c) x(123, c)
#define KILN_WGMMA_N256(x, c) KILN_WGMMA_N248(x, c) x(124, c) x(125, c) x(126, c) x(127, c)

#define KILN_WGMMA_EACH_N(x, ...) \
  x(8, __VA_ARGS__) x(16, __VA_ARGS__) x(24, __VA_ARGS__) x(32, __VA_ARGS__) \
  x(40, __VA_ARGS__) x(48, __VA_ARGS__) x(56, __VA_ARGS__) x(64, __VA_ARGS__) \
  x(72, __VA_ARGS__) x(80, __VA_ARGS__) x(88, __VA_ARGS__) x(96, __VA_ARGS__) \
  x(104, __VA_ARGS__) x(112, __VA_ARGS__) x(120, __VA_ARGS__) x(128, __VA_ARGS__) \
  x(136, __VA_ARGS__) x(144, __VA_ARGS__) x(152, __VA_ARGS__) x(160, __VA_ARGS__) \
  x(168, __VA_ARGS__) x(176, __VA_ARGS__) x(184, __VA_ARGS__) x(192, __VA_ARGS__) \
  x(200, __VA_ARGS__) x(208, __VA_ARGS__) x(216, __VA_ARGS__) x(224, __VA_ARGS__) \
  x(232, __VA_ARGS__) x(240, __VA_ARGS__) x(248, __VA_ARGS__) x(256, __VA_ARGS__)
/* clang-format on */

#endif
