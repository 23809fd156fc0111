// Reads the server's responses. Both the owner's page and the visitor's page use this module.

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
 * @returns {Promise<Response>} the response; it rejects with a Refusal for an error status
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

/** Wraps the text of a number, which JSON.stringify then writes as it is. Older browsers lack it. */
const { rawJSON } = /** @type {{rawJSON?: (text: string) => object}} */ (JSON);

/** A number of up to 15 digits is never rounded. */
const longNumber = /(?:\d\.?){16}/;

/**
 * Works as JSON.parse does, except that a number which would be rounded becomes an object that keeps its digits.
 * @param {string} text
 * @returns {any}
 */
export function parseExactly(text) {
  if (!rawJSON || !longNumber.test(text)) return JSON.parse(text);
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const keepDigits = (_, value, { source = "" } = {}) => (typeof value === "number" && wouldRound(source) ? rawJSON(source) : value);
  return JSON.parse(text, keepDigits);
}

/**
 * @param {string} number in JSON
 * @returns {boolean} whether JavaScript would write it with other digits
 */
export function wouldRound(number) {
  return longNumber.test(number) && String(Number(number)) !== number;
}

/**
 * Reads an event stream. EventSource can neither send a token nor tell why it was refused.
 * @param {Response} response
 * @returns {AsyncGenerator<{event: string, data: any, id: number}>} id is the record that the frame follows, if the stream says
 */
export async function* frames(response) {
  const decoder = new TextDecoder();
  let unfinished = "";
  let frame = { event: "", data: undefined, id: 0 };
  for await (const chunk of chunks(response)) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("event: ")) frame.event = line.slice("event: ".length);
      if (line.startsWith("data: ")) frame.data = parseExactly(line.slice("data: ".length));
      if (line.startsWith("id: ")) frame.id = Number(line.slice("id: ".length));
      if (line === "" && frame.event) {
        yield frame;
        frame = { event: "", data: undefined, id: 0 };
      }
    }
  }
}
