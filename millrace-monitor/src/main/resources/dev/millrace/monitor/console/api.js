// Talks to the console's server. The token stays in this tab, and travels only in a header.

const TOKEN = "millrace-token";
const TIMEOUT_MILLIS = 5000;

/**
 * Only a refusal by the console itself has a status, and only then is it known that the request had
 * no effect. After a time-out, a failure or a proxy's error, a write may have been made.
 */
export class ApiError extends Error {
  constructor(message, status = null) {
    super(message);
    this.status = status;
    this.refused = status !== null;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

/** No token has other characters, and fetch would throw on some: "?" gets a proper refusal. */
export function setToken(token) {
  sessionStorage.setItem(TOKEN, token.trim().replace(/[^!-~]/g, "?"));
}

export const forgetToken = () => sessionStorage.removeItem(TOKEN);

/** Gets the path, or posts the body to it, and returns the answer. */
export async function request(path, body) {
  const options = { headers: {}, signal: AbortSignal.timeout(TIMEOUT_MILLIS) };
  if (hasToken()) options.headers.Authorization = `Bearer ${sessionStorage.getItem(TOKEN)}`;
  if (body) {
    options.method = "POST";
    options.headers["Content-Type"] = "application/json";
    options.body = JSON.stringify(body);
  }
  const response = await fetch(`api/${path}`, options).catch(() => null);
  if (!response) throw new ApiError("The console does not answer.");
  const answer = await response.json().catch(() => null);
  if (response.ok && answer?.jvm) return answer;
  if (answer?.refused === true) throw new ApiError(answer.error, response.status);
  if (answer?.refused === false) throw new ApiError(answer.error);
  throw new ApiError(`The console's answer did not arrive (HTTP ${response.status}).`);
}
