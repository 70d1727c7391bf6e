// What the pages share.

const PROJECT = "harkback.project";

export const state = {
  overview: null,
  /** Null means every project. */
  get project() {
    return localStorage.getItem(PROJECT);
  },
  set project(name) {
    if (name) localStorage.setItem(PROJECT, name);
    else localStorage.removeItem(PROJECT);
  },
};

/** For the operations that look in one project unless told otherwise. */
export const where = () => ({ project: state.project, all_projects: !state.project });

/** An address holds ids only, so that nothing typed or stored reaches the browser's history. */
export const address = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

export const refresh = () => dispatchEvent(new Event("refresh"));

export function go(...parts) {
  if (location.hash === address(...parts)) refresh();
  else location.hash = address(...parts);
}
