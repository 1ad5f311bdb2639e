// Requests to our routes, with Hermes' token and for one profile.
import { keepProfileInAddress } from "./address.js";
import { fetchJSON } from "./sdk.js";

const UNREACHABLE = "The dashboard does not answer. Check that `hermes dashboard` is running, then try again.";
const NOT_MOUNTED = "The dashboard has not loaded this plugin's API. Restart `hermes dashboard`, then reload the page.";
const NO_PROFILE =
  "The dashboard does not say which profile it has chosen, so nothing is shown or changed here. " +
  "Reload the page, or use the commands in a terminal.";

const RELOADED =
  "The page had to reload, as it does after a restart of the dashboard, so your last change was not made. " +
  "What you typed is still here. Try again.";
const UNSENT = "hermes-pools.unsent"; // In the window's storage, from a press until its request is sent.

/** What to say if a reload came between a press and its request. @returns {Notice | null} */
export function noticeOfUnsentChange() {
  if (!sessionStorage.getItem(UNSENT)) return null;
  sessionStorage.removeItem(UNSENT);
  return { text: RELOADED, undo: [] };
}

export class ApiError extends Error {
  /** @param {string} message @param {Partial<Refusal>} details */
  constructor(message, details = {}) {
    super(message);
    /** @type {Refusal} */
    this.refusal = { ...details, message };
  }
}

/**
 * The status and the body of a failed request. Hermes has them as keys of the error or, in older versions, as its
 * message "STATUS: BODY". Without an answer, the status is 0.
 * @param {unknown} error
 */
function failure(error) {
  const { message = "", ...keys } = /** @type {{ message?: string, status?: number, body?: string }} */ (error ?? {});
  const [, status = "0", body = ""] = /^(\d{3}): (.*)$/s.exec(message) ?? [];
  return { status: keys.status ?? Number(status), body: keys.body ?? body };
}

/** @param {unknown} error */
function explained(error) {
  const { status, body } = failure(error);
  if (!status) return new ApiError(UNREACHABLE);
  if (status === 404 || status === 405) return new ApiError(NOT_MOUNTED);
  if ((status === 400 || status === 409) && body.startsWith("{")) {
    const { detail, refusal, out_of_date } = JSON.parse(body);
    return new ApiError(refusal?.message ?? detail, { ...refusal, out_of_date });
  }
  return new ApiError(`The request failed with status ${status}. Hermes' log has the details; try again.`);
}

/**
 * The config file of the profile that the dashboard has chosen now. Hermes tells a plugin nothing of the profile, and
 * often drops it from the address. But it adds the profile to requests for its own routes, such as this one.
 */
export async function chosenConfig() {
  /** @type {{ path?: string }} */
  const config = await fetchJSON("/api/config/raw").catch((error) => {
    throw new ApiError(failure(error).status ? NO_PROFILE : UNREACHABLE);
  });
  if (!config.path) throw new ApiError(NO_PROFILE);
  return config.path;
}

/** @param {string} config */
function profileOf(config) {
  const [around, name] = config.split(/[\\/]/).slice(-3);
  return around === "profiles" ? name : "default";
}

export class Api {
  /** @param {string} config That of the profile which the page shows. @param {(config: string) => void} onSwitch */
  constructor(config, onSwitch) {
    this.config = config;
    this.profile = profileOf(config);
    this.onSwitch = onSwitch;
  }

  /**
   * @template Answer
   * @param {string} route @param {Record<string, string>} query @param {RequestInit} [options]
   * @returns {Promise<Answer>}
   */
  async request(route, query, options) {
    const chosen = await chosenConfig().finally(() => sessionStorage.removeItem(UNSENT));
    if (chosen !== this.config) {
      this.onSwitch(chosen);
      throw new ApiError(`The dashboard has switched to the profile "${profileOf(chosen)}", so nothing was changed.`);
    }
    await keepProfileInAddress(this.profile);
    const parameters = new URLSearchParams({ ...query, profile: this.profile });
    try {
      return await fetchJSON(`/api/plugins/hermes-pools/${route}?${parameters}`, options);
    } catch (error) {
      throw explained(error);
    }
  }

  /** @template [Answer=Outcome] @param {string} route @param {object} body @returns {Promise<Answer>} */
  post(route, body) {
    const headers = { "Content-Type": "application/json" };
    return this.request(route, {}, { method: "POST", headers, body: JSON.stringify(body) });
  }

  /** If its token is out of date, Hermes reloads the page and never answers. @param {string} route @param {object} body */
  change(route, body) {
    sessionStorage.setItem(UNSENT, route);
    return this.post(route, body);
  }
}
