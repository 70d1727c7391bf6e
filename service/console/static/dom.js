// Builds elements. A string only ever becomes a text node, and the page's policy forbids every way of parsing one.

function build(element, classes, rest) {
  const given = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name === "class") element.classList.add(value);
    else if (name === "value") element.value = value;
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

/** `h("p.note", {title}, "text", child)`. The attributes are optional. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

/** Replace an element's children. Lists are flattened, and what is falsy is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const ICONS = {
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5",
  memories: "M12 3l9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",
  review: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  activity: "M3 12h4l3-8 4 16 3-8h4",
  persona: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4 21c1-8 15-8 16 0",
  scenes: "M4 4h7v7H4zM14 4h6v7h-6zM4 14h7v6H4zM14 14h6v6h-6z",
  experiences: "M13 3L5 14h6l-1 7 9-11h-7z",
  skills: "M12 6C10 4 6 4 3 5v14c3-1 7-1 9 1 2-2 6-2 9-1V5c-3-1-7-1-9 1zM12 6v14",
  settings: "M4 7h8M16 7h4M4 17h4M12 17h8M14 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM10 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  profile: "M6 3h12v18H6zM9 8h6M9 12h6M9 16h3",
  sync: "M4 11a8 8 0 0 1 14-4l2 2M20 4v5h-5M20 13a8 8 0 0 1-14 4l-2-2M4 20v-5h5",
  conflict: "M12 4l9 16H3zM12 10v4M12 17v.1",
  check: "M5 13l4 4L19 7",
  cross: "M6 6l12 12M18 6L6 18",
  stop: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM6.5 6.5l11 11",
  pin: "M8 3h8M9 3v7l-3 5h12l-3-5V3M12 15v6",
  edit: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  undo: "M8 4L4 9l5 4M4 9h10a5.5 5.5 0 0 1 0 11h-4",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  hide: "M3 12c4-8 14-8 18 0-4 8-14 8-18 0zM4 4l16 16",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  plus: "M12 5v14M5 12h14",
  up: "M4 11h4v9H4zM8 11l4-7c2 0 2 2 1 6h7l-2 10H8",
  down: "M4 13h4V4H4zM8 13l4 7c2 0 2-2 1-6h7L18 4H8",
  theme: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 4v16M12 9l4-4M12 14l7-6M12 19l8-7",
  keys: "M3 6h18v12H3zM7 10h.1M11 10h.1M15 10h2M8 14h8",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  back: "M14 6l-6 6 6 6",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
