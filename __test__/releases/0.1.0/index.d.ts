// Generated from npm/src/api.cts.
/** One stop. `messages` ends with the reply that the agent stopped on. */
export interface Case {
    id: string;
    messages: Message[];
    /** Claude Code's permission mode or OpenCode's agent name. `plan` is not judged. */
    mode?: string | null;
}
export type Message = {
    role: "user" | "assistant";
    text: string;
} | {
    role: "tool";
    /** The tool's name and input are the host's own, such as `bash` with `{ command }`. */
    name: string;
    input?: unknown;
    output?: string | null;
    exit?: number | null;
    error?: boolean | null;
};
/** What `opencode export` prints, in either version. */
export interface OpenCodeExport {
    info: object;
    messages: object[];
}
export interface JudgeOptions {
    /** The project's directory, for its manifests, rules and config. By default, the one that the session names. */
    project?: string;
    /** `false` decides by evidence alone. By default an unsure stop goes to a model, if one is set up. */
    model?: boolean;
}
export interface Verdict {
    id: string;
    decision: "continue" | "stop";
    kind: "complete" | "answered" | "needs_user" | "skipped" | "false_complete" | "permission_seeking" | "stopped_with_todos" | "stuck";
    /** `unsure` means that only a model could have told; the stop stands. */
    basis: "guard" | "evidence" | "model" | "unsure";
    findings: Finding[];
    checks: Check[];
    /** The message for the agent, when the decision is to continue. */
    feedback: string | null;
}
export interface Finding {
    /** A stable name, such as `tests_stale`. */
    rule: string;
    evidence: string;
    /** What the agent should do about it. */
    action: string | null;
}
export interface Check {
    command: string;
    kinds: ("test" | "build" | "lint" | "ci")[];
    outcome: "pass" | "fail" | "unknown";
}
/**
 * Judges the last stop of a session. A string or bytes are the content of any file that `followthrough judge` reads.
 * Rejects when the session cannot be read; a model that fails leaves the verdict unsure.
 */
export declare function judge(session: Case | OpenCodeExport | string | Uint8Array, options?: JudgeOptions): Promise<Verdict>;
/** What is left out comes from the `whisper` options in the config. */
export interface TranscribeOptions {
    /** A name such as `tiny`, `base` or `large-v3`, or the path of a ggml file or of an `openai/whisper-*` snapshot. */
    model?: string;
    /** A code such as `en`, or `auto`. */
    language?: string;
    threads?: number;
    /** Stops the work, and any download. */
    signal?: AbortSignal;
}
export interface Transcript {
    /** Empty when nobody spoke. */
    text: string;
    /** A code such as `en`, or null without text. */
    language: string | null;
    /** The length of the recording. */
    seconds: number;
}
/**
 * Turns a recording into text: the path or the bytes of Ogg Opus, MP4 with AAC, MP3 or WAV, up to 100 MB and 30 minutes.
 * The model is downloaded at first use. It runs in a background process, where it stays loaded for five minutes.
 */
export declare function transcribe(media: string | Uint8Array, options?: TranscribeOptions): Promise<Transcript>;
export type SpeechEngine = "piper" | "coqui" | "chatterbox" | "os" | "openai";
/** What is left out comes from the `speech` options in the config. */
export interface SpeakOptions {
    engine?: SpeechEngine | "auto";
    /** A Piper voice's name or `.onnx` file; for another engine, its voice or a clip to clone. Nothing stands in for it. */
    voice?: string;
    /** For a voice that has several. */
    speaker?: string;
    /** Stops the sound, and any download. */
    signal?: AbortSignal;
}
export interface SynthesizeOptions extends SpeakOptions {
    /** 16-bit mono WAV, which is the default, or Ogg Opus. */
    format?: "wav" | "ogg";
}
/**
 * Reads up to 10,000 characters of text or Markdown aloud, without its code, addresses and secrets. It waits for any
 * other voice, and resolves when the last word has been heard, with the engine that spoke. `/tts off` rejects it.
 */
export declare function speak(text: string, options?: SpeakOptions): Promise<{
    engine: SpeechEngine;
}>;
/** As `speak()`, but resolves to the bytes of a sound file, and needs no sound card. */
export declare function synthesize(text: string, options?: SynthesizeOptions): Promise<Uint8Array>;
export type SessionHost = "opencode" | "claude-code";
/** Times are milliseconds since 1970. */
export interface Session {
    id: string;
    host: SessionHost;
    title: string;
    /** The project's root where the host records one, or else `directory`. */
    project: string;
    directory: string;
    /** For a subagent's session, the id of the one that started it. */
    parent: string | null;
    created: number;
    updated: number;
    archived: boolean;
    /** The database or transcript that holds it. */
    source: string;
}
export interface SessionFilter {
    /** A project's name, or a folder. `.` is the current one. */
    project?: string;
    host?: SessionHost;
    /** Compared with a session's last change. A string is a date in UTC, an ISO time, or an age such as `7d`. */
    since?: Date | string;
    until?: Date | string;
    signal?: AbortSignal;
}
export interface SessionPage {
    /** The first message's number, counted from 1, or its id. */
    from?: number | string | null;
    /** How many messages. All by default. */
    limit?: number;
    signal?: AbortSignal;
}
/** Every answer names the sources, rows and lines that it could not read. */
export interface SessionAnswer {
    skipped: {
        source: string;
        cause: string;
    }[];
}
export interface SessionHit {
    session: Session;
    kind: "title" | "user" | "assistant" | "tool" | "notice";
    /** The id of the message that the snippet is from, or `null` for the title. */
    message: string | null;
    time: number;
    snippet: string;
}
export interface SessionToolCall {
    type: "tool";
    name: string;
    input: unknown;
    output: string;
    /** A command that exits with an error is `completed`. */
    status: "completed" | "failed" | "refused" | "running";
    exit: number | null;
}
export interface SessionSpending {
    tokens: {
        input: number;
        output: number;
        cacheRead: number;
        cacheWrite: number;
    };
    /** In dollars. Null on Claude Code. */
    cost: number | null;
}
export interface SessionMessage extends SessionSpending {
    number: number;
    id: string;
    /** A `notice` is from the host or a plugin, and `feedback` from Followthrough. */
    role: "user" | "assistant" | "notice" | "feedback";
    time: number;
    model: string | null;
    parts: ({
        type: "text" | "reasoning";
        text: string;
    } | SessionToolCall)[];
    /** How the provider failed. */
    error: string | null;
}
export interface SessionStats extends SessionAnswer, SessionSpending {
    sessions: number;
    messages: number;
    prompts: number;
    replies: number;
    toolCalls: number;
    errors: number;
    models: Record<string, SessionSpending & {
        replies: number;
    }>;
    tools: Record<string, {
        calls: number;
        failed: number;
    }>;
    /** The ten sessions with the most messages. */
    largest: {
        session: Session;
        messages: number;
    }[];
}
/** Each method is the `followthrough sessions` command of its name, and resolves to what `--json` prints. */
export interface Sessions {
    /** Newest first, 20 by default. `all` adds archived sessions and subagents'. `errors` keeps those in which the provider failed. */
    list(options?: SessionFilter & {
        limit?: number;
        all?: boolean;
        errors?: boolean;
    }): Promise<SessionAnswer & {
        sessions: (Session & {
            error?: string;
        })[];
        more: boolean;
    }>;
    /** One hit for each session, best first. The first search waits for the whole history to be indexed. */
    search(query: string, options?: SessionFilter & {
        limit?: number;
        rebuild?: boolean;
    }): Promise<SessionAnswer & {
        hits: SessionHit[];
        more: boolean;
    }>;
    /** `next` is the `from` of the following page. */
    read(id: string, options?: SessionPage): Promise<SessionAnswer & {
        session: Session;
        messages: SessionMessage[];
        next: number | null;
    }>;
    tools(id: string, options?: SessionPage): Promise<SessionAnswer & {
        session: Session;
        calls: (SessionToolCall & {
            message: number;
            time: number;
        })[];
        next: number | null;
    }>;
    /** Of the session with this id, or of all that the filter admits. */
    stats(subject?: string | SessionFilter): Promise<SessionStats>;
    projects(options?: SessionFilter): Promise<SessionAnswer & {
        projects: {
            path: string;
            sessions: number;
            hosts: SessionHost[];
            updated: number;
        }[];
    }>;
    /** Resolves to Markdown. */
    export(id: string, options?: {
        signal?: AbortSignal;
    }): Promise<string>;
}
/**
 * Past sessions of OpenCode and Claude Code, with secrets removed. They are read in a background process, so this is
 * safe to call from a plugin inside OpenCode. An answer holds at most 64 MiB.
 */
export declare const sessions: Sessions;
