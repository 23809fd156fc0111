// Runs in a sandboxed frame, never in the page. It is the part that diagram-frame.js and math-frame.js share.

/** @import { Job } from "./drawing-library.js" */

/**
 * Answers the page's messages: first one with the library's files, and then the jobs, one at a time.
 * @param {(files: Record<string, string>) => void} install
 * @param {(job: Job) => Promise<object>} drawJob
 */
export function serve(install, drawJob) {
  addEventListener("message", async ({ data: { files, job } }) => {
    if (files) install(files);
    if (!job) return;
    const answer = await drawJob(job).catch((error) => ({ error: String(error?.message ?? error) }));
    parent.postMessage(answer, "*");
  });
  parent.postMessage("ready", "*");
}

/**
 * @param {string} base64
 * @returns {string}
 */
export function decodeText(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new TextDecoder().decode(bytes);
}

/**
 * Runs a library's script.
 * @param {string} base64
 * @param {string} name the global variable that the script defines
 * @returns {any} the value of that variable
 */
export function runScript(base64, name) {
  document.head.append(Object.assign(document.createElement("script"), { text: decodeText(base64) }));
  return Reflect.get(window, name);
}
