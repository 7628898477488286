// The HTTP API. A refusal is thrown as an Error whose message is the service's own words.

export const setKey = (key) => sessionStorage.setItem("shapegram-key", key.trim());

// `body` is FormData, a Blob of JSON, or a value to send as JSON.
export async function request(path, { method, query = {}, body, headers = {}, signal } = {}) {
  const key = sessionStorage.getItem("shapegram-key");
  const isJson = body !== undefined && !(body instanceof FormData);
  const sent = new Headers({ ...headers, ...(isJson && { "Content-Type": "application/json" }) });
  if (key) sent.set("Authorization", `Bearer ${encodeURI(key)}`);
  const response = await fetch(`v1/${path}?${new URLSearchParams(query)}`, {
    method: method ?? (body === undefined ? "GET" : "POST"),
    body: isJson && !(body instanceof Blob) ? JSON.stringify(body) : body,
    headers: sent,
    signal,
  }).catch((error) => {
    throw signal?.aborted ? error : new Error("The service did not answer. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("key-needed"));
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? `The service answered ${response.status} ${response.statusText}.`);
}

export const json = async (path, options) => (await request(path, options)).json();

export const blob = async (path, options) => (await request(path, options)).blob();

export const isOver = (job) => !["queued", "running"].includes(job.status);

// Each state of a job, until it ends. EventSource cannot send a key, so the stream is read by hand.
export async function* states(job, signal) {
  while (!isOver(job)) {
    const response = await request(`jobs/${job.id}/events`, { signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop();
      const latest = lines.findLast((line) => line.startsWith("data:"));
      if (latest) yield (job = JSON.parse(latest.slice("data:".length)));
    }
  }
}
