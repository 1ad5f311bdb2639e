// Requests to our routes, with Hermes' token and for one profile.
import { fetchJSON } from "./sdk.js";

const UNREACHABLE = "The dashboard does not answer. Check that `hermes dashboard` is running, then try again.";
const NOT_MOUNTED = "The dashboard has not loaded this plugin's API. Restart `hermes dashboard`, then reload the page.";

export class ApiError extends Error {
  /** @param {string} message @param {boolean} isOutOfDate */
  constructor(message, isOutOfDate = false) {
    super(message);
    this.isOutOfDate = isOutOfDate;
  }
}

/** Hermes reports a failed request as "STATUS: BODY". @param {unknown} error */
function explained(error) {
  const [, status, body] = /^(\d{3}): (.*)$/s.exec(error instanceof Error ? error.message : "") ?? [];
  if (!status) return new ApiError(UNREACHABLE);
  if (status === "404" || status === "405") return new ApiError(NOT_MOUNTED);
  if ((status === "400" || status === "409") && body.startsWith("{")) {
    const answer = JSON.parse(body);
    return new ApiError(answer.detail, answer.out_of_date);
  }
  return new ApiError(`The request failed with status ${status}. Hermes' log has the details; try again.`);
}

export class Api {
  /** @param {string} profile Empty for the dashboard's own. */
  constructor(profile) {
    this.profile = profile;
  }

  /**
   * @template Answer
   * @param {string} route @param {Record<string, string>} query @param {RequestInit} [options]
   * @returns {Promise<Answer>}
   */
  async request(route, query, options) {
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
}
