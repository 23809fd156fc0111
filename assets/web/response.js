// Reads what the server answers, for the owner's page and the visitor's alike.

/** A request that the server refused. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   * @param {string} [code] tells apart refusals of one status
   */
  constructor(status, message, code) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/**
 * @param {Response} response
 * @returns {Promise<Response>} the same, unless it is a refusal
 */
export async function accepted(response) {
  if (response.ok) return response;
  const envelope = await response.json().catch(() => ({ error: response.statusText }));
  throw new Refusal(response.status, envelope.error, envelope.code);
}

/**
 * @param {Response} response
 * @returns {AsyncGenerator<Uint8Array<ArrayBuffer>>} its body as it arrives
 */
export async function* chunks(response) {
  const reader = response.body?.getReader();
  try {
    for (let read; reader && !(read = await reader.read()).done; ) yield read.value;
  } finally {
    reader?.cancel().catch(() => {});
  }
}

/**
 * Reads an event stream. EventSource can neither send a token nor tell why it was refused.
 * @param {Response} response
 * @returns {AsyncGenerator<{event: string, data: any}>}
 */
export async function* frames(response) {
  const decoder = new TextDecoder();
  let unfinished = "";
  let frame = { event: "", data: undefined };
  for await (const chunk of chunks(response)) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("event: ")) frame.event = line.slice("event: ".length);
      if (line.startsWith("data: ")) frame.data = JSON.parse(line.slice("data: ".length));
      if (line === "" && frame.event) {
        yield frame;
        frame = { event: "", data: undefined };
      }
    }
  }
}
