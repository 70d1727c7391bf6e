// A small plot. Its text is HTML over a stretched drawing, so that it fits any width.

import { fill, h, svg } from "../dom.js";
import { compact, t } from "../words.js";

function ceiling(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 2)));
  return [2, 3, 4, 6, 8, 10].map((step) => step * power).find((round) => round >= most && round % 2 === 0);
}

function line({ values, tone }, x, y, area) {
  const points = values.flatMap((value, place) => (value === null ? [] : [`${x(place)} ${y(value)}`]));
  if (!points.length) return null;
  return svg(
    "g",
    { class: tone },
    area && svg("path.area", { d: `M${x(0)} 100L${points.join("L")}V100z` }),
    svg("path.line", { d: `M${points.join("L")}` }),
    !area && svg("path.dots", { d: points.map((point) => `M${point}h0`).join("") }),
  );
}

function bars(series, x, y) {
  const width = 62 / series[0].values.length;
  return series[0].values.map((_, place) => {
    let base = 0;
    return series.map(({ values, tone }) => {
      base += values[place];
      return svg("rect", { class: tone, x: x(place) - width / 2, y: y(base), width, height: 100 - y(values[place]) });
    });
  });
}

/** Bars are stacked and lines share a scale. Two areas have a scale each. */
function topsOf(shape, [one, other]) {
  if (shape === "area") return [one, other].map(({ values }) => ceiling(Math.max(...values)));
  const heights = one.values.map((value, at) =>
    shape === "bars" ? value + other.values[at] : Math.max(value, other.values[at]),
  );
  return Array(2).fill(ceiling(Math.max(...heights)));
}

/** `shape` is "area", "line" or "bars". Each of two series has a `name`, a `tone`, a `summary` and a value for each label. */
export function chart({ title, shape, labels, series, format, note }) {
  const tops = topsOf(shape, series);
  const x = (place) => ((place + 0.5) / labels.length) * 100;
  const y = (top) => (value) => 100 - (value / top) * 100;
  const [legend, when, cursor] = [h(".legend", { "aria-live": "polite" }), h("span.faint"), h("i.cursor")];
  let at = null;
  const point = (place) => {
    at = place === null ? null : Math.max(0, Math.min(labels.length - 1, place));
    cursor.hidden = at === null;
    cursor.style.left = `${x(at)}%`;
    fill(when, at === null ? note : labels[at]);
    const entry = ({ name, tone, values, summary }) => {
      const value = at === null ? summary : values[at];
      return h("div", { class: tone }, h("b", value === null ? "–" : format(value)), h("span", name));
    };
    fill(legend, series.map(entry));
  };
  const steering = {
    onpointermove: (event) => point(Math.floor((event.offsetX / event.currentTarget.clientWidth) * labels.length)),
    onkeydown: ({ key }) =>
      /^Arrow(Left|Right)$/.test(key) && point((at ?? labels.length) + (key === "ArrowLeft" ? -1 : 1)),
    onpointerleave: () => point(null),
    onblur: () => point(null),
  };
  const drawn =
    shape === "bars"
      ? bars(series, x, y(tops[0]))
      : series.map((each, place) => line(each, x, y(tops[place]), shape === "area"));
  const mark = (share, place) =>
    h("span", { class: shape === "area" && series[place].tone }, compact(tops[place] * share));
  const level = (share) =>
    h(".level", { "--at": `${100 - share * 100}%` }, mark(share, 0), h("i"), shape === "area" && mark(share, 1));
  point(null);
  return h(
    "figure.card.chart",
    { "data-shape": shape },
    h("figcaption", h("h3", title), when),
    legend,
    h(
      ".plot",
      {
        tabindex: 0,
        role: "img",
        "aria-label": t("{title}. The arrow keys read out each point.", { title }),
        ...steering,
      },
      [1, 0.5, 0].map(level),
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, drawn),
      cursor,
    ),
    h(".span.faint", h("span", labels[0]), h("span", labels.at(-1))),
  );
}
