// Talks to the server. Paths are relative, so the console also works under a proxy's prefix.

/** A read that takes longer is given up. A write may take longer, since giving up on orphans waits for its operation. */
const readPatience = 10_000;
const writePatience = 35_000;

/** @type {Session} */
export const session = {caller: null, sandbox: false};

/** Failure is a request that did not succeed. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {Api<'Problem'>} [problem] berth's refusal. Without it, nobody knows whether berth got the request.
   */
  constructor(message, problem) {
    super(message);
    this.problem = problem;
  }
}

/** @param {unknown} error */
export const problemOf = error => error instanceof Failure ? error.problem : undefined;

/** @param {unknown} error */
export const messageOf = error => error instanceof Error ? error.message : String(error);

/** @typedef {{body?: string, etag?: string}} Options */

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} options
 */
async function exchange(method, path, {body, etag}) {
  const headers = new Headers({'Berth-Csrf': session.csrf ?? ''});
  if (etag) headers.set('If-Match', `"${etag}"`);
  const signal = AbortSignal.timeout(method === 'GET' ? readPatience : writePatience);
  try {
    const response = await fetch(path, {method, body, headers, signal});
    return {response, text: await response.text()};
  } catch {
    throw new Failure(signal.aborted ? 'The server does not answer' : 'The server cannot be reached');
  }
}

/**
 * @template T
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<T>}
 */
export async function call(method, path, options = {}) {
  const {response, text} = await exchange(method, path, options);
  const type = response.headers.get('Content-Type') ?? '';
  if (type.startsWith('application/problem+json')) {
    /** @type {Api<'Problem'>} */
    const problem = JSON.parse(text);
    throw new Failure(problem.detail, problem);
  }
  if (response.status !== 204 && !(response.ok && type.startsWith('application/json'))) {
    throw new Failure(`A proxy answered in place of the server, with status ${response.status}`);
  }
  return JSON.parse(text || 'null');
}

/**
 * @template T
 * @param {string} path
 * @returns {Promise<T>}
 */
export const get = path => call('GET', path);

/**
 * route`v1/clusters/${name}` escapes what is put into it.
 * @param {TemplateStringsArray} parts
 * @param {...(string | number)} values
 */
export const route = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/**
 * query leaves out the parameters that have no value, since the server refuses those.
 * @param {Record<string, string | number | null | undefined>} parameters
 */
export function query(parameters) {
  const given = Object.entries(parameters).map(([name, value]) => [name, String(value ?? '')]).filter(([, value]) => /[^\s,"]/.test(value));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : '';
}

/**
 * hasRole is for what is about no one cluster. For the rest, the server says what is allowed.
 * @param {...Api<'Caller'>['role']} roles
 */
export const hasRole = (...roles) => session.caller !== null && roles.includes(session.caller.role);

export const mayPlan = () => hasRole('planner', 'operator', 'admin');
