"use strict";
// Text from the evidence enters the page only as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function setUpCitations() {
  const kinds = {
    prompt: "Prompt", reply: "Reply", call: "Call", output: "Result", instructions: "Standing instructions",
    session: "Start of the session", settings: "Settings of the turn", reflog: "Reflog entry", metadata: "Metadata",
  };
  const describe = (line) => {
    const where = make("p", {className: "quiet"}, make("code", {}, line.where));
    if (line.text === undefined) return [where, make("p", {}, "The case does not hold this text. Open it in the evidence.")];
    const title = make("h3", {}, `${kinds[line.kind] ?? line.kind}, ${line.label}${line.whole ? "" : " (in part)"}`);
    return [title, make("pre", {tabIndex: 0}, line.text || "(empty)"), where];
  };
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.cite");
    if (event.target === $("#source")) $("#source").close();
    if (!link) return;
    event.preventDefault();
    const cited = data.lines[link.dataset.line];
    const related = data.lines.filter((line) => line !== cited && line.command && line.command === cited.command);
    $("#lines").replaceChildren(...[cited, ...related.sort((a, b) => a.at - b.at)].flatMap(describe));
    $("#source").showModal();
  });
  $("#close").onclick = () => $("#source").close();
}

function setUpTasks() {
  const boxes = all("#now input");
  const key = (box) => `rollout-forensics:${data.key}:${box.id}`;
  const ticked = new Map();
  const count = () => { $("#done").textContent = `${boxes.filter((box) => box.checked).length} of ${boxes.length} done`; };
  const stored = (action) => {
    try { action(); } catch { $("#unsaved").hidden = false; }
  };
  for (const box of boxes) {
    stored(() => ticked.set(box, localStorage.getItem(key(box))));
    box.checked = Boolean(ticked.get(box));
    box.onchange = () => {
      ticked.set(box, new Date().toISOString());
      stored(() => box.checked ? localStorage.setItem(key(box), ticked.get(box)) : localStorage.removeItem(key(box)));
      count();
    };
  }
  count();
  $("#export").onclick = () => {
    const lines = boxes.map((box) => {
      const text = box.labels[0].textContent.trim();
      return box.checked ? `[x] ${text} (ticked ${ticked.get(box)})` : `[ ] ${text}`;
    });
    const file = new Blob([[document.title, "", ...lines, ""].join("\n")], {type: "text/plain"});
    make("a", {href: URL.createObjectURL(file), download: "checklist-ticks.txt"}).click();
  };
}

function drawTree() {
  const states = {back: "back on the disk", whole: "recoverable", partial: "partly recoverable", none: "no copy found", older: "only another version left"};
  const node = () => ({children: new Map(), rows: []});
  const root = node();
  for (const row of data.tree) {
    let at = root;
    for (const name of row.names) at = at.children.get(name) ?? at.children.set(name, node()).get(name);
    at.rows.push(row);
  }
  const size = (bytes) => {
    const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 4);
    return power ? `${(bytes / 1000 ** power).toFixed(1)} ${" kMGT"[power]}B` : counted(bytes, "byte");
  };
  const files = (at) => [...at.rows.slice(0, 1).filter((row) => !row.unnamed), ...[...at.children.values()].flatMap(files)];
  const note = (row) => {
    const facts = [row.either && "file or folder", row.overwritten && "overwritten", row.unnamed ? "contents cannot all be named" : row.size !== null && size(row.size)];
    const parts = [make("span", {className: "quiet"}, facts.filter(Boolean).join(", "))];
    // A folder's row speaks only of what has no row of its own.
    if (row.unnamed && row.state === "none") parts.splice(0, 1, make("span", {className: "state none"}, "no copy found of contents that cannot be named"));
    else if (row.state) parts.push(make("span", {className: `state ${row.state}`}, states[row.state] + (row.source && ["whole", "partial"].includes(row.state) ? ` (${row.source})` : "")));
    if (row.line !== null) {
      parts.push(make("a", {className: "cite", href: "#evidence"}, data.lines[row.line].label.replace(/.*:(?=L\d+$)/, "")));
      parts.at(-1).dataset.line = row.line;
    }
    return parts.flatMap((part) => [" ", part]);
  };
  const branch = (parent) => make("ul", {}, ...[...parent.children].sort(([a], [b]) => a.localeCompare(b)).map(([name, at]) => {
    while (at.children.size === 1 && !at.rows.length) {
      const [[inner, child]] = at.children;
      [name, at] = [name + inner, child];
    }
    const label = [make("code", {}, name), ...at.rows.slice(0, 1).flatMap(note)];
    if (!at.children.size) return make("li", {}, ...label);
    const inside = files(at);
    const bytes = inside.every((row) => row.size !== null) ? `, ${size(inside.reduce((sum, row) => sum + row.size, 0))}` : "";
    const total = make("span", {className: "quiet"}, inside.length ? ` ${counted(inside.length, "file")}${bytes}` : "");
    const open = data.tree.length <= 30 || (parent === root && at.children.size <= 30);
    return make("li", {}, make("details", {open}, make("summary", {}, ...label, total), branch(at)));
  }));
  $("#tree").append(branch(root));
  if (data.lost > data.tree.length) {
    $("#tree").append(make("p", {className: "quiet"}, `The tree has ${counted(data.tree.length, "row")} of ${data.lost.toLocaleString("en")}. All are in files.jsonl.`));
  }
}

function drawPicture() {
  const {start, end, slots, lanes} = data.picture;
  for (const lane of lanes) {
    const track = make("div", {className: "track"});
    for (const [slot, events, harm, row] of lane.marks) {
      const title = counted(events, "event") + (harm ? ", with harm" : "");
      const mark = make(row ? "a" : "span", {className: harm ? "mark harm" : "mark", title, ariaLabel: title});
      if (row) Object.assign(mark, {href: `#${row}`, tabIndex: harm ? 0 : -1});
      mark.style.left = `${100 * slot / (slots - 1)}%`;
      track.append(mark);
    }
    $("#picture").append(make("span", {}, lane.name), track);
  }
  const legend = make("span", {className: "high"}, $(".mark.harm") ? "◆ marks harm" : "");
  $("#picture").append(legend, make("div", {className: "axis"}, make("time", {dateTime: start}), make("time", {dateTime: end})));
}

function setUpTimeline() {
  const rows = all(".timeline tbody tr").map((row) => [row, row.textContent.toLowerCase()]);
  const filter = () => {
    const words = $("#search").value.toLowerCase().split(/\s+/);
    for (const [row, text] of rows) row.hidden = !(row.matches($("#kind").value) && words.every((word) => text.includes(word)));
    $("#matches").textContent = `${rows.filter(([row]) => !row.hidden).length.toLocaleString("en")} of ${counted(rows.length, "row")}`;
  };
  const showTimes = () => {
    const local = Intl.DateTimeFormat().resolvedOptions().timeZone;
    const timeZone = $("#zone").value === "Local time" ? local : $("#zone").value;
    // Swedish spells dates as ISO 8601 does.
    const format = new Intl.DateTimeFormat("sv", {timeZone, dateStyle: "short", timeStyle: "medium"});
    const times = all("time").map((time) => [time, format.format(new Date(time.dateTime))]);
    const oneDay = new Set(times.map(([, text]) => text.slice(0, 10))).size === 1;
    for (const [time, text] of times) time.textContent = oneDay && time.closest("td") ? text.slice(11) : text;
    $("#clock").textContent = `Time (${timeZone})`;
  };
  for (const option of all("#zone option:not(:last-child)")) {
    // A report may be written in a zone that the browser has no name for.
    try { new Intl.DateTimeFormat("sv", {timeZone: option.value}); } catch { option.remove(); }
  }
  $("#search").oninput = $("#kind").onchange = filter;
  $("#zone").onchange = showTimes;
  filter();
  showTimes();
}

function revealTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  if (target.matches("tr[hidden]")) {
    [$("#search").value, $("#kind").selectedIndex] = ["", 0];
    $("#search").oninput();
  }
  for (let at = target; at; at = at.parentElement) if (at.matches("details")) at.open = true;
  target.scrollIntoView();
}

function setUpLinks() {
  for (const row of all("main :is(.card, li, tr)[id]")) {
    const link = make("a", {className: "own", href: `#${row.id}`, title: "Link to this row", ariaLabel: "Link to this row"});
    (row.querySelector(":scope > summary, :scope > td:last-child") ?? row).prepend(link);
  }
  addEventListener("hashchange", revealTarget);
  revealTarget();
}

function setUpPrinting() {
  let closed = [];
  addEventListener("beforeprint", () => {
    closed = all("details:not([open])");
    for (const each of closed) each.open = true;
  });
  addEventListener("afterprint", () => closed.forEach((each) => { each.open = false; }));
}

document.body.classList.add("live");
setUpCitations();
if ($("#now")) setUpTasks();
if ($("#tree")) drawTree();
if ($("#picture") && data.picture) drawPicture();
if ($(".timeline")) setUpTimeline();
setUpLinks();
setUpPrinting();
