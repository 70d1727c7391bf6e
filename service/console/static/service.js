// Talks to the service. The token is no cookie: only a script of this very origin, port included, can send it.

const TOKEN = "harkback.token";

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function post(path, headers, body) {
  const response = await fetch(path, { method: "POST", headers, body, credentials: "omit" }).catch(() => {
    throw new Refusal(0, "");
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(response.status, answer.message);
  return answer;
}

/** Spend the link's code, if the address has one. The answer has the link's `project`, or says that it was `spent`. */
export async function signIn() {
  const code = location.hash.match(/^#code=([\w-]*)/)?.[1];
  if (code === undefined) return {};
  history.replaceState(null, "", "#/search");
  try {
    const { token, project } = await post("sign-in", { "X-Code": code });
    localStorage.setItem(TOKEN, token);
    return { project };
  } catch (error) {
    // The first operation shows whether an earlier token still holds.
    if (error instanceof Refusal) return { spent: true };
    throw error;
  }
}

export function signOut() {
  const token = localStorage.getItem(TOKEN);
  localStorage.removeItem(TOKEN);
  return post("sign-out", { "X-Token": token });
}

export function call(operation, values = {}) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(TOKEN)}`, "Content-Type": "application/json" };
  return post(`/v1/${operation}`, headers, JSON.stringify(values));
}

/** An operation that the history records. */
export const change = (operation, values) => call(operation, { ...values, source: "console" });
