// Talks to the console's server. The token stays in this tab, and travels only in a header.

const TOKEN = "millrace-token";
const TIMEOUT_MILLIS = 5000;

/** The status is 0 if there was no answer. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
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
  let response;
  let answer;
  try {
    response = await fetch(`api/${path}`, options);
    answer = await response.json();
  } catch {
    throw new ApiError(0, "The console does not answer.");
  }
  if (!response.ok) throw new ApiError(response.status, answer.error);
  return answer;
}
