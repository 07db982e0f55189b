// Link Code's plugin for opencode. `lnk-link-code setup` writes this file, and replaces any change to it.
// @ts-check

const PROGRAM = "lnk-link-code";

/** @typedef {{hookSpecificOutput?: {additionalContext: string}}} Reply */
/** @typedef {(parts: TemplateStringsArray, ...values: unknown[]) => {json(): Promise<Reply>}} Shell */

/** @param {{directory: string, $: Shell}} context */
export const LinkCode = async ({ directory, $ }) => {
  /**
   * @param {"SessionStart" | "PostToolUse"} name
   * @param {string} session
   * @returns {Promise<string | undefined>} what the model should be told
   */
  async function hook(name, session) {
    const event = new Response(JSON.stringify({ hook_event_name: name, session_id: session, cwd: directory }));
    try {
      const reply = await $`${PROGRAM} hook opencode < ${event}`.json();
      return reply.hookSpecificOutput?.additionalContext;
    } catch (error) {
      return `Link Code did not check for errors: ${error}`;
    }
  }

  return {
    /** @param {{sessionID: string}} message */
    "chat.message": async ({ sessionID }) => {
      await hook("SessionStart", sessionID);
    },
    /**
     * @param {{sessionID: string}} call
     * @param {{output?: string}} result An MCP tool's result has no `output`, and its edits are told with the next tool's.
     */
    "tool.execute.after": async ({ sessionID }, result) => {
      if (typeof result.output !== "string") return;
      const text = await hook("PostToolUse", sessionID);
      if (text) result.output += `\n\n${text}`;
    },
  };
};
