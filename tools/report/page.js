"use strict";
// Draws the report from the results that html.c puts in the page. Text reaches the page only as
// text nodes, so nothing in it can become markup.

const byId = (id) => document.getElementById(id);
const COLOURS = ["#2f7ed8", "#e8842c", "#2fa66a", "#d6487e", "#8b62d9", "#19a7b8", "#b39b1b", "#9c6b4e"];
const POOR = 0.8; // a pick below this share of the best speed is marked

// The results ------------------------------------------------------------------------------------

function readInstance([name, algorithm, parameters, general]) {
  const pairs = parameters.split(" ").filter(Boolean).map((word) => word.split("="));
  return { name, general, algorithm: algorithm || "not in this build", parameters: new Map(pairs) };
}

function readProblem(result, instances) {
  const runs = result.instances.map(([index, time, estimate, state]) =>
    ({ instance: instances[index], time, estimate, state, failed: state.startsWith("failed") }));
  const timed = runs.filter((run) => run.time > 0 && !run.failed).sort((a, b) => a.time - b.time);
  const best = timed[0];
  for (const run of timed) run.share = best.time / run.time;
  return {
    ...result, runs, timed, best,
    op: result.problem.split(" ")[0],
    type: /=(\w+):/.exec(result.problem)?.[1] ?? "",
    pick: runs.find((run) => run.instance.name === result.picked),
  };
}

const data = JSON.parse(byId("data").textContent);
const allInstances = data.instances.map(readInstance);
const allProblems = data.results.map((result) => readProblem(result, allInstances));

const distinct = (values) => [...new Set(values)].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const allOps = distinct(allProblems.map((problem) => problem.op));
const colourOf = (op) => COLOURS[allOps.indexOf(op) % COLOURS.length];

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Text, tables and axes --------------------------------------------------------------------------

const figures = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const number = (value) => (value > 0 ? figures.format(value) : "–");
const whole = (value) => value.toLocaleString("en");

function scaled(value, unit = "") {
  const power = Math.max(0, Math.min(5, Math.floor(Math.log10(value) / 3 + 1e-9)));
  return `${figures.format(value / 1000 ** power)} ${["", "k", "M", "G", "T", "P"][power]}${unit}`.trim();
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const remark = (text) => html("p", {}, text);
const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, html("wbr", {})]);

function meter(share) {
  if (share === undefined) return "–";
  return html("span", { class: share < POOR ? "bad" : "" },
    html("span", { class: "meter" }, html("i", { style: `width: ${100 * share}%` })), share.toFixed(2));
}

// A column is [heading, class, cell]. Rows past the first few are made only when asked for.
function table(columns, items, { first = 12, open } = {}) {
  const body = html("tbody", {}), more = html("button", { class: "more", click: () => extend(200) });
  function extend(count) {
    for (const item of items.slice(body.rows.length, body.rows.length + count)) {
      const keydown = (event) => event.key === "Enter" && (event.preventDefault(), open(item));
      body.append(html("tr", open ? { tabindex: 0, click: () => open(item), keydown } : {},
        columns.map(([, kind, cell]) => html("td", { class: kind }, cell(item)))));
    }
    more.textContent = `Show more (${whole(items.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === items.length;
  }
  extend(first);
  const headings = columns.map(([heading, kind]) => html("th", { class: kind === "number" ? kind : "" }, heading));
  return html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body), more);
}

// A scale maps values to pixels, and has ticks.
function logScale(low, high, from, to) {
  const scale = (value) => from + ((to - from) * Math.log(value / low)) / Math.log(high / low);
  const decades = Math.log10(high / low);
  const steps = decades > 3 ? [1] : decades > 1 ? [1, 2, 5] : decades > 0.4 ? [1, 1.5, 2, 3, 5, 7]
    : [1, 1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 9];
  scale.ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += Math.ceil(decades / 10))
    scale.ticks.push(...steps.map((step) => step * 10 ** power).filter((tick) => low <= tick && tick <= high));
  return Object.assign(scale, { low, high });
}

function linearScale(low, high, from, to, ticks) {
  return Object.assign((value) => from + ((to - from) * (value - low)) / (high - low), { ticks });
}

const xAxis = (x, top, bottom, label) => x.ticks.flatMap((tick) => [
  svg("line", { class: "grid", x1: x(tick), x2: x(tick), y1: top, y2: bottom }),
  svg("text", { x: x(tick), y: bottom + 14, "text-anchor": "middle" }, label(tick))]);

const yAxis = (y, left, right, label) => y.ticks.flatMap((tick) => [
  svg("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
  svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, label(tick))]);

// Charts are drawn at the width that the layout gives their figures, so their text keeps its size.
function showCharts(id, charts, otherwise) {
  const frames = charts.map(([caption]) => html("figure", {}, html("figcaption", {}, caption)));
  byId(id).replaceChildren(...(frames.length ? frames : [remark(otherwise)]));
  const widths = frames.map((frame) => frame.clientWidth);
  charts.forEach(([, draw], i) => frames[i].append(draw(widths[i])));
}

function dot(problem, cx, cy, count, text) {
  const r = count > 1000 ? 2 : count > 200 ? 3 : 4.5;
  return svg("circle", { class: "dot", cx, cy, r, fill: colourOf(problem.op), click: () => showDetail(problem) },
    svg("title", {}, `${problem.problem}\n${text}`));
}

// The sections -----------------------------------------------------------------------------------

function pickFigures(problems) {
  const shares = problems.map((problem) => problem.pick?.share).filter(Boolean);
  return shares.length ? { mean: shares.reduce((a, b) => a + b) / shares.length, worst: least(shares) } : {};
}

function showSummary(problems) {
  const { mean, worst } = pickFigures(problems);
  const runs = problems.flatMap((problem) => problem.runs);
  const tiles = [
    ["Problems", whole(problems.length)],
    ["Timings", whole(runs.filter((run) => run.time > 0).length)],
    ["Verified", whole(runs.filter((run) => run.state === "verified").length)],
    ["Best ÷ pick, mean", mean?.toFixed(3) ?? "–"],
    ["Best ÷ pick, worst", worst?.toFixed(3) ?? "–"],
  ];
  byId("summary").replaceChildren(...tiles.map(([name, value]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, value))));
  const ops = groupBy(problems, (problem) => problem.op);
  byId("ops").replaceChildren(ops.size < 2 ? "" : table([
    ["Op", "", (op) => op],
    ["Problems", "number", (op) => whole(ops.get(op).length)],
    ["Best ÷ pick, mean", "number", (op) => meter(pickFigures(ops.get(op)).mean)],
    ["Worst", "number", (op) => meter(pickFigures(ops.get(op)).worst)],
  ], distinct([...ops.keys()])));
}

function showFaults(problems) {
  const faults = problems.flatMap((problem) => problem.runs.filter((run) => run.failed).map((run) => ({ problem, run })));
  byId("faults-section").hidden = faults.length === 0;
  byId("faults").replaceChildren(table([
    ["Problem", "code", ({ problem }) => problem.problem],
    ["Instance", "code name", ({ run }) => breakable(run.instance.name)],
    ["Fault", "bad", ({ run }) => run.state],
  ], faults));
}

const byteRate = (problem) => (problem.bytes / problem.best.time) * 1e6;
const flopRate = (problem) => (problem.flops / problem.best.time) * 1e6;

// `roofs` gets the scales, and gives each roof's corners and label.
function scatter(width, problems, xOf, yOf, xName, xLabel, yUnit, top, roofs) {
  const height = 360, left = 84, right = width - 38, bottom = height - 38;
  const x = logScale(least(problems.map(xOf)) / 2, most(problems.map(xOf)) * 2, left, right);
  const y = logScale(least(problems.map(yOf)) / 2, top * 2, bottom, 8);
  let lastLabel = -Infinity;
  const lines = roofs(x, y).map(([corners, label]) => {
    const [end, rate] = corners.at(-1);
    lastLabel = Math.max(y(rate) + 4, lastLabel + 11);
    return [svg("polyline", { class: "roof", points: corners.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
      svg("text", { class: "value", x: x(end) + 4, y: lastLabel }, label)];
  });
  return svg("svg", { width, height, role: "img" },
    xAxis(x, 8, bottom, xLabel), yAxis(y, left, right, (tick) => scaled(tick, yUnit)),
    svg("text", { x: (left + right) / 2, y: height - 6, "text-anchor": "middle" }, xName),
    problems.map((problem) => dot(problem, x(xOf(problem)), y(yOf(problem)), problems.length,
      `${problem.best.instance.name}\n${number(problem.best.time)} µs, ${scaled(yOf(problem), yUnit)}`)),
    lines.flat());
}

// Each type's roof rises with the bandwidth until it reaches that type's peak.
function flopChart(width, problems, peaks, bandwidth) {
  const roofs = (x, y) => peaks.map(([type, peak]) => {
    const start = Math.max(x.low, y.low / bandwidth), ridge = Math.max(start, Math.min(peak / bandwidth, x.high));
    return [[start, ridge, x.high].map((at) => [at, Math.min(at * bandwidth, peak)]), type];
  });
  return scatter(width, problems, (problem) => problem.flops / problem.bytes, flopRate,
    "FLOP for each byte", number, "FLOP/s", peaks[0][1], roofs);
}

function byteChart(width, problems, bandwidth) {
  return scatter(width, problems, (problem) => problem.bytes, byteRate,
    "Bytes read and written", (tick) => scaled(tick, "B"), "B/s", bandwidth,
    (x) => [[[[x.low, bandwidth], [x.high, bandwidth]], ""]]);
}

// The roofs come from all of the device's problems, so that they stay put under a filter.
function showRoofline(problems, ofDevice) {
  const measured = (problem) => problem.best && problem.bytes > 0;
  const shown = problems.filter(measured), everything = ofDevice.filter(measured);
  const computing = shown.filter((problem) => problem.flops > 0), bandwidth = most(everything.map(byteRate));
  const peaks = distinct(computing.map((problem) => problem.type))
    .map((type) => [type, most(everything.filter((problem) => problem.type === type).map(flopRate))])
    .sort((a, b) => b[1] - a[1]);
  const caption = (name, rates) => [name, html("span", { class: "faint" }, rates.join(", "))];
  byId("legend").replaceChildren(...distinct(shown.map((problem) => problem.op)).map((op) =>
    html("span", {}, html("i", { style: `background: ${colourOf(op)}` }), op)));
  showCharts("roofline", [
    computing.length && [caption("Arithmetic", peaks.map(([type, peak]) => `${type} ${scaled(peak, "FLOP/s")}`)),
      (width) => flopChart(width, computing, peaks, bandwidth)],
    shown.length && [caption("Memory", [scaled(bandwidth, "B/s")]), (width) => byteChart(width, shown, bandwidth)],
  ].filter(Boolean), "No problem was timed.");
}

function curve(width, problems) {
  const height = 190, left = 40, right = width - 12;
  const floor = Math.min(0.8, Math.floor(problems[0].pick.share * 5) / 5);
  const y = linearScale(floor, 1, height - 36, 10, [0, 0.2, 0.4, 0.6, 0.8, 1].filter((tick) => tick >= floor));
  const x = linearScale(-0.5, problems.length - 0.5, left, right);
  return svg("svg", { width, height, role: "img" }, yAxis(y, left, right, (tick) => tick.toFixed(1)),
    svg("text", { x: (left + right) / 2, y: height - 16, "text-anchor": "middle" }, "Problems, worst first"),
    problems.map((problem, i) => dot(problem, x(i), y(problem.pick.share), problems.length, problem.pick.share.toFixed(2))));
}

function showPicks(problems) {
  const shareOf = (problem) => problem.pick?.share ?? 0;
  const sorted = [...problems].sort((a, b) => shareOf(a) - shareOf(b)), drawn = sorted.filter(shareOf);
  showCharts("curve", drawn.length ? [["", (width) => curve(width, drawn)]] : [], "No pick was timed.");
  const named = (run) => (run ? [...breakable(run.instance.name), html("div", { class: "faint" }, `${number(run.time)} µs`)] : "–");
  byId("picks").replaceChildren(table([
    ["Problem", "code", (problem) => problem.problem],
    ["Pick", "code name", (problem) => named(problem.pick)],
    ["Best", "code name", (problem) => named(problem.best)],
    ["Best ÷ pick", "number", (problem) => meter(problem.pick?.share)],
  ], sorted, { first: 8, open: showDetail }));
}

function showDetail(problem) {
  const stateOf = (run) => html("span", { class: run.failed ? "bad" : "" }, run === problem.pick ? `the pick; ${run.state}` : run.state);
  byId("detail-title").textContent = problem.problem;
  byId("detail-table").replaceChildren(table([
    ["Instance", "code", (run) => run.instance.name],
    ["Estimate (µs)", "number", (run) => number(run.estimate)],
    ["Time (µs)", "number", (run) => number(run.time)],
    ["Of best", "number", (run) => meter(run.share)],
    ["", "", stateOf],
  ], [...problem.timed, ...problem.runs.filter((run) => !run.share)], { first: 200 }));
  byId("detail").showModal();
}

// For each parameter and value, a time from each problem in which that parameter had a choice.
function timesByParameter(problems, algorithm, relative) {
  const points = [];
  for (const problem of problems) {
    const runs = problem.timed.filter((run) => run.instance.algorithm === algorithm);
    for (const key of runs[0]?.instance.parameters.keys() ?? []) {
      const values = groupBy(runs, (run) => run.instance.parameters.get(key) ?? "");
      for (const [value, [fastest]] of values.size > 1 ? values : [])
        points.push({ key, value, time: fastest.time / (relative ? runs[0].time : 1) });
    }
  }
  return groupBy(points, (point) => point.key);
}

function boxes(width, points, relative, [low, high]) {
  const values = groupBy(points, (point) => point.value), row = 18, bottom = values.size * row + 4;
  const left = 16 + 7.2 * Math.min(20, most([...values.keys()].map((value) => value.length)));
  const scale = logScale(low, high, left, width - 44), x = (time) => scale(Math.min(time, high));
  const rows = distinct([...values.keys()]).map((value, i) => {
    const times = values.get(value).map((point) => point.time).sort((a, b) => a - b), y = (i + 0.6) * row;
    const at = (part) => times[Math.round(part * (times.length - 1))];
    return svg("g", {},
      svg("title", {}, `${value}: median ${number(at(0.5))}, from ${number(at(0))} to ${number(at(1))}, in ${times.length} problems`),
      svg("text", { class: "value", x: left - 10, y: y + 4, "text-anchor": "end" }, value),
      svg("line", { class: "span", x1: x(at(0)), x2: x(at(1)), y1: y, y2: y }),
      svg("rect", { class: "box", x: x(at(0.25)), width: x(at(0.75)) - x(at(0.25)), y: y - 5, height: 10 }),
      svg("line", { class: "median", x1: x(at(0.5)), x2: x(at(0.5)), y1: y - 6, y2: y + 6 }),
      svg("text", { x: width - 2, y: y + 4, "text-anchor": "end" }, relative ? at(0.5).toFixed(2) : number(at(0.5))));
  });
  return svg("svg", { width, height: bottom + 20, role: "img" },
    xAxis(scale, 0, bottom, (tick) => (relative ? `${number(tick)}×` : number(tick))), rows);
}

function showParameters(problems) {
  const runs = groupBy(problems.flatMap((problem) => problem.timed), (run) => run.instance.algorithm);
  const algorithm = offer("algorithm", [...runs.keys()].sort((a, b) => runs.get(b).length - runs.get(a).length));
  const relative = problems.length > 1, parameters = [...timesByParameter(problems, algorithm, relative)];
  // One scale for all, so that the parameters that matter stand out. Far outliers stop at its end.
  const times = parameters.flatMap(([, points]) => points.map((point) => point.time)), low = least(times);
  const range = [low, Math.min(10 * low, Math.max(1.5 * low, most(times)))];
  const rowsOf = ([, points]) => new Set(points.map((point) => point.value)).size;
  const charts = parameters.sort((a, b) => rowsOf(b) - rowsOf(a))
    .map(([key, points]) => [relative ? key : `${key} (µs)`, (width) => boxes(width, points, relative, range)]);
  showCharts("parameters", charts, "No problem here was timed with two instances of this algorithm.");
}

function showLosers(problems) {
  const entries = problems.flatMap((problem) => problem.runs.map((run) => ({ problem, run })))
    .filter(({ run }) => !run.instance.general);
  const instances = [...groupBy(entries, ({ run }) => run.instance)].map(([instance, tried]) =>
    ({ instance, tried, ...tried.reduce((a, b) => ((b.run.share ?? 0) > (a.run.share ?? 0) ? b : a)) }));
  const losers = instances.filter(({ run }) => (run.share ?? 0) < Number(byId("near").value))
    .sort((a, b) => b.tried.length - a.tried.length || (a.run.share ?? 0) - (b.run.share ?? 0));
  byId("losers-count").textContent = `${whole(losers.length)} of the ${whole(instances.length)} tuned instances that took part`;
  byId("losers").replaceChildren(losers.length === 0 ? "" : table([
    ["Instance", "code", ({ instance }) => instance.name],
    ["Algorithm", "", ({ instance }) => instance.algorithm],
    ["Supports", "number", ({ tried }) => whole(tried.length)],
    ["Timed on", "number", ({ tried }) => whole(tried.filter(({ run }) => run.share).length)],
    ["At its best", "number", ({ run }) => meter(run.share)],
  ], losers, { open: ({ problem }) => showDetail(problem) }));
}

// The filters ------------------------------------------------------------------------------------

// Fills a menu, keeps its choice if that is still offered, and returns the choice.
function offer(id, choices) {
  const menu = byId(id), chosen = menu.value;
  menu.replaceChildren(...choices.map((choice) => new Option(choice, choice, false, choice === chosen)));
  return menu.value;
}

function show() {
  const device = offer("device", distinct(allProblems.map((problem) => problem.device)));
  const ofDevice = allProblems.filter((problem) => problem.device === device);
  const op = offer("op", ["all", ...distinct(ofDevice.map((problem) => problem.op))]);
  const words = byId("search").value.split(/\s+/);
  const problems = ofDevice.filter((problem) =>
    (op === "all" || problem.op === op) && words.every((word) => problem.problem.includes(word)));
  showSummary(problems);
  showFaults(problems);
  showPicks(problems);
  showLosers(problems);
  showRoofline(problems, ofDevice);
  showParameters(problems);
}

let pending;
function showSoon() {
  clearTimeout(pending);
  pending = setTimeout(show, 100);
}

for (const id of ["device", "op", "search", "algorithm", "near"]) byId(id).addEventListener("input", showSoon);
addEventListener("resize", showSoon);
show();
