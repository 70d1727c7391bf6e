// What the pages share.

/** Each tab has its own, and a new tab starts with the last one that was set. */
function ownValue(key) {
  if (sessionStorage.getItem(key) === null) sessionStorage.setItem(key, localStorage.getItem(key) ?? "");
  return {
    get: () => sessionStorage.getItem(key) || null,
    set: (value) => [sessionStorage, localStorage].forEach((storage) => storage.setItem(key, value ?? "")),
  };
}

export const state = Object.defineProperties(
  {
    overview: null,
    /** What a page wants to find again when Back returns to it. */
    visit: {},
    /** The words that the next page is opened for. */
    passage: null,
  },
  {
    /** Null means every project. */
    project: ownValue("harkback.project"),
    /** The project in which `harkback ui` ran. The store may not know it yet. */
    opened: ownValue("harkback.opened"),
  },
);

export const projects = () => [...new Set([...state.overview.projects, state.opened].filter(Boolean))];

export const isBusy = () => document.querySelector("main").ariaBusy === "true";

/** For the operations that look in one project unless told otherwise. */
export const where = () => ({ project: state.project, all_projects: !state.project });

/** An address holds ids only, so that nothing typed or stored reaches the browser's history. */
export const address = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

export const refresh = () => dispatchEvent(new Event("refresh"));

export function go(...parts) {
  if (location.hash === address(...parts)) refresh();
  else location.hash = address(...parts);
}
