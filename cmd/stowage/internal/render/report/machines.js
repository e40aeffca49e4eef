// Draws the machines that drawing.go describes. Names reach the page only as text nodes and
// attribute values, never as markup.
"use strict";

const { resources, workloads, zones } = JSON.parse(document.getElementById("drawing").textContent);
const filter = document.getElementById("filter");

const LEGEND_ENTRIES = 10;
const FIRST_ZONES = 12;
const FIRST_GROUPS = 6;
const FIRST_MIXES = 4;
const STEP = 50;
const FIRST_NAMES = 20;

// A workload chosen in the legend is matched exactly; typed text matches any part of a name.
let chosen = null;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const number = (n) => n.toLocaleString("en-US");
const percent = (thousandths) => `${Math.floor(thousandths / 10)}%`;
const machinesIn = (mixes) => mixes.reduce((sum, mix) => sum + mix.names.length, 0);

function swatch(workload) {
  const node = element("i", "swatch");
  node.style.background = workload.colour;
  return node;
}

// Draws the first few items into parent, and a button for the next ones.
function drawSome(parent, items, few, draw, describeRest) {
  parent.append(...items.slice(0, few).map(draw));
  const rest = items.slice(few);
  if (rest.length === 0) return;
  const button = element("button", "more", `Show more (${describeRest(rest)})`);
  button.addEventListener("click", () => {
    button.remove();
    drawSome(parent, rest, STEP, draw, describeRest);
  });
  parent.append(button);
}

function machinesLeft(mixes) {
  const n = machinesIn(mixes);
  return `${number(n)} ${n === 1 ? "machine" : "machines"}`;
}

// The indexes of the resources that a group's machines have.
const resourcesOf = (group) => [...resources.keys()].filter((r) => group.allocatable[r] !== "");

const overhead = (mix, r) => Math.max(0, mix.shares.reduce((left, share) => left - share[2 + r], mix.used[r]));

function drawBar(mix, r, highlighted) {
  const bar = element("span", "bar");
  const add = (className, thousandths, title) => {
    const part = element("i", className);
    part.style.width = `${thousandths / 10}%`;
    part.title = `${title}: ${percent(thousandths)} of ${resources[r]}`;
    bar.append(part);
    return part;
  };
  bar.title = `free: ${percent(1000 - mix.used[r])} of ${resources[r]}`;
  for (const [index, pods, ...parts] of mix.shares) {
    const faded = highlighted.size > 0 && !highlighted.has(index);
    add(faded ? "faded" : "", parts[r], `${workloads[index].name} ×${pods}`).style.background = workloads[index].colour;
  }
  add(highlighted.size > 0 ? "overhead faded" : "overhead", overhead(mix, r), "DaemonSets");
  return bar;
}

function drawContents(group, mix) {
  const shown = resourcesOf(group);
  const row = (tag, label, pods, value) =>
    element("tr", "", element(tag, "", ...label), ...[pods, ...shown.map(value)].map((text) => element(tag, "num", text)));
  const rest = mix.names.length - FIRST_NAMES;
  return element(
    "div",
    "contents",
    element("b", "", mix.names.slice(0, FIRST_NAMES).join(", "), rest > 0 ? ` and ${number(rest)} more` : ""),
    element("p", "dim", `From ${group.provisioner}, at ${group.each} an hour${mix.shares.length > 0 ? "" : ", for headroom alone"}.`),
    element(
      "table",
      "",
      row("th", [], "pods", (r) => resources[r]),
      ...mix.shares.map(([index, pods, ...parts]) =>
        row("td", [swatch(workloads[index]), workloads[index].name], number(pods), (r) => percent(parts[r])),
      ),
      row("td", [element("i", "swatch overhead"), "DaemonSets"], "", (r) => percent(overhead(mix, r))),
      row("td", [element("b", "", "Requested")], "", (r) => percent(mix.used[r])),
      row("td", ["of allocatable"], "", (r) => group.allocatable[r]),
    ),
    element("p", "dim", mix.alternatives ? `If sold out: ${mix.alternatives}.` : "No other type can stand in."),
  );
}

function drawMix(group, mix, highlighted) {
  const bars = element("span", "bars", ...resourcesOf(group).map((r) => drawBar(mix, r, highlighted)));
  const summary = element("summary", "", bars, element("span", "num dim", mix.names.length > 1 ? `×${number(mix.names.length)}` : ""));
  summary.setAttribute("aria-label", `${machinesLeft([mix])} like ${mix.names[0]}`);
  const details = element("details", "mix", summary);
  summary.addEventListener("click", () => details.append(drawContents(group, mix)), { once: true });
  return details;
}

function drawGroup({ group, mixes }, highlighted) {
  const all = machinesIn(group.mixes);
  const shown = mixes.length < group.mixes.length ? `${number(machinesIn(mixes))} of ` : "";
  const heading = element(
    "p",
    "",
    element("b", "", `${shown}${number(all)} × ${group.type}`),
    element("span", "dim", group.capacity),
    element("span", "num", group.monthly),
  );
  const node = element("div", "group", heading);
  drawSome(node, mixes, FIRST_MIXES, (mix) => drawMix(group, mix, highlighted), machinesLeft);
  return node;
}

function drawZones() {
  const query = filter.value.trim().toLowerCase();
  const found = (name) => chosen === null && name.toLowerCase().includes(query);
  const highlighted = new Set(query ? [...workloads.keys()].filter((i) => i === chosen || found(workloads[i].name)) : []);
  const mixesOf = (zone, group) =>
    [zone.name, group.type, group.capacity, group.provisioner].some(found)
      ? group.mixes
      : group.mixes.filter((mix) => mix.names.some(found) || mix.shares.some(([index]) => highlighted.has(index)));

  const drawZone = (zone) => {
    const groups = zone.groups.map((group) => ({ group, mixes: mixesOf(zone, group) })).filter((g) => g.mixes.length > 0);
    const node = element("div", "card zone", element("h3", "", zone.name), element("p", "dim", zone.totals));
    if (groups.length === 0) node.append(element("p", "group dim", "Nothing here matches."));
    drawSome(node, groups, FIRST_GROUPS, (g) => drawGroup(g, highlighted), (rest) => `${machinesLeft(rest.flatMap((g) => g.mixes))} of other types`);
    return node;
  };
  const parent = document.getElementById("zones");
  parent.replaceChildren();
  drawSome(parent, zones, FIRST_ZONES, drawZone, (rest) => `${number(rest.length)} other zones`);
  legend.forEach((button, index) => button.setAttribute("aria-pressed", String(index === chosen)));
}

const legend = workloads.slice(0, LEGEND_ENTRIES).map((workload, index) => {
  const button = element("button", "", swatch(workload), workload.name);
  button.addEventListener("click", () => {
    chosen = chosen === index ? null : index;
    filter.value = chosen === null ? "" : workload.name;
    drawZones();
  });
  return button;
});
document.getElementById("legend").append(
  ...legend,
  workloads.length > LEGEND_ENTRIES ? element("span", "dim", `${number(workloads.length - LEGEND_ENTRIES)} more in pale colours`) : "",
  element("span", "dim", element("i", "overhead"), "DaemonSets"),
);
filter.addEventListener("input", () => {
  chosen = null;
  drawZones();
});
drawZones();
