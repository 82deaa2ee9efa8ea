// Calls to the API from a signed-in page.

// The cookie comes first: signing in again in another tab replaces the token that this page was rendered with.
export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? document.body.dataset.csrf;

/**
 * @param {string} url
 * @param {Omit<RequestInit, "body"> & { body?: object }} [options]
 */
export function api(url, { method = "GET", body, ...options } = {}) {
  const headers = { "X-CSRFToken": csrfToken(), "Content-Type": "application/json" };
  return fetch(url, { method, headers, body: body === undefined ? undefined : JSON.stringify(body), ...options });
}

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
