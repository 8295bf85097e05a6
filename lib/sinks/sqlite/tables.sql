-- The tables of sqlite-export. A database keeps the comments inside a statement, so `.schema`
-- shows them. Columns up to `input_id` are Perfetto's; those that we never fill are there so that
-- queries carry over. Released tables and columns are never removed or given another meaning.

PRAGMA user_version = 1;

CREATE TABLE input (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL, -- the path as it was given
    source TEXT,        -- its format
    clock TEXT,
    origin INTEGER NOT NULL, -- already added to every time
    start_ts INTEGER,
    end_ts INTEGER
);

CREATE TABLE label (
    input_id INTEGER NOT NULL REFERENCES input,
    utid INTEGER REFERENCES thread, -- NULL for a label of the whole input
    key TEXT NOT NULL,
    value TEXT NOT NULL
);

CREATE TABLE metadata (
    name TEXT NOT NULL,
    str_value TEXT,
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE stats (
    name TEXT NOT NULL,
    key INTEGER,
    idx INTEGER,
    severity TEXT NOT NULL, -- 'data_loss' or 'info'
    source TEXT,            -- the tool that counted it
    value INTEGER NOT NULL,
    description TEXT,
    machine_id INTEGER,
    trace_id INTEGER,
    input_id INTEGER NOT NULL REFERENCES input,
    detail TEXT
);

CREATE TABLE event (
    id INTEGER PRIMARY KEY,
    input_id INTEGER NOT NULL REFERENCES input,
    name TEXT NOT NULL,
    type TEXT NOT NULL, -- 'samples', 'calls' or 'instructions'
    unit TEXT           -- of its weights
);

CREATE TABLE process (
    id INTEGER PRIMARY KEY,
    upid INTEGER NOT NULL UNIQUE, -- the same as id
    pid INTEGER NOT NULL,
    name TEXT,
    start_ts INTEGER,
    end_ts INTEGER,
    parent_upid INTEGER REFERENCES process,
    uid INTEGER,
    android_appid INTEGER,
    android_user_id INTEGER,
    cmdline TEXT,
    arg_set_id INTEGER,
    machine_id INTEGER,
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE thread (
    id INTEGER PRIMARY KEY,
    utid INTEGER NOT NULL UNIQUE, -- the same as id
    tid INTEGER NOT NULL,
    name TEXT, -- its last
    start_ts INTEGER,
    end_ts INTEGER,
    upid INTEGER NOT NULL REFERENCES process,
    is_main_thread INTEGER NOT NULL,
    is_idle INTEGER NOT NULL, -- the kernel's idle task
    machine_id INTEGER,
    arg_set_id INTEGER,
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE thread_name (
    input_id INTEGER NOT NULL REFERENCES input,
    utid INTEGER NOT NULL REFERENCES thread,
    ts INTEGER, -- when the thread took this name; NULL if it had it from the start
    name TEXT
);

CREATE TABLE thread_track (
    id INTEGER PRIMARY KEY, -- the same as utid
    name TEXT,              -- only of an asynchronous track
    utid INTEGER NOT NULL REFERENCES thread,
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE stack_profile_mapping (
    id INTEGER PRIMARY KEY,
    build_id TEXT NOT NULL,
    exact_offset INTEGER NOT NULL,
    start_offset INTEGER NOT NULL,
    start INTEGER NOT NULL,
    "end" INTEGER NOT NULL,
    load_bias INTEGER NOT NULL,
    name TEXT NOT NULL,
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE stack_profile_symbol (
    id INTEGER PRIMARY KEY, -- within a set, the innermost inlined function comes first
    symbol_set_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    source_file TEXT,
    line_number INTEGER,
    inlined INTEGER NOT NULL,
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE stack_profile_frame (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL, -- as every other sink shows it
    mapping INTEGER REFERENCES stack_profile_mapping,
    rel_pc INTEGER NOT NULL,
    symbol_set_id INTEGER REFERENCES stack_profile_symbol,
    deobfuscated_name TEXT,
    input_id INTEGER NOT NULL REFERENCES input,
    type TEXT NOT NULL,
    signature TEXT,
    original_name TEXT -- mangled or obfuscated
);

CREATE TABLE stack_profile_callsite (
    id INTEGER PRIMARY KEY,
    depth INTEGER NOT NULL,
    parent_id INTEGER REFERENCES stack_profile_callsite,
    frame_id INTEGER REFERENCES stack_profile_frame,
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE slice (
    id INTEGER PRIMARY KEY, -- within a thread, in the order of entry
    ts INTEGER NOT NULL,
    dur INTEGER NOT NULL,
    track_id INTEGER NOT NULL REFERENCES thread_track,
    category TEXT,
    name TEXT NOT NULL,
    depth INTEGER NOT NULL,
    parent_id INTEGER REFERENCES slice,
    arg_set_id INTEGER,
    thread_ts INTEGER,
    thread_dur INTEGER,
    thread_instruction_count INTEGER,
    thread_instruction_delta INTEGER,
    input_id INTEGER NOT NULL REFERENCES input,
    self_dur INTEGER NOT NULL, -- outside callees
    thread_self_dur INTEGER,
    source_file TEXT,
    line_number INTEGER,
    callsite_id INTEGER REFERENCES stack_profile_callsite,
    event_id INTEGER REFERENCES event,
    unfinished INTEGER NOT NULL, -- still open at the end, where dur stops
    continued INTEGER NOT NULL   -- already open at the start of a time window
);

CREATE TABLE perf_sample (
    id INTEGER PRIMARY KEY,
    ts INTEGER NOT NULL,
    utid INTEGER NOT NULL REFERENCES thread,
    cpu INTEGER,
    cpu_mode TEXT NOT NULL,
    callsite_id INTEGER REFERENCES stack_profile_callsite,
    unwind_error TEXT,
    perf_session_id INTEGER NOT NULL, -- the same as input_id
    input_id INTEGER NOT NULL REFERENCES input,
    event_id INTEGER REFERENCES event,
    weight INTEGER NOT NULL
);

CREATE TABLE total ( -- self weight that has no time, as in a pprof profile
    input_id INTEGER NOT NULL REFERENCES input,
    utid INTEGER REFERENCES thread,
    event_id INTEGER REFERENCES event,
    callsite_id INTEGER REFERENCES stack_profile_callsite,
    count INTEGER NOT NULL,
    weight INTEGER NOT NULL,
    cpu_time INTEGER
);

CREATE TABLE jit_code (
    id INTEGER PRIMARY KEY,
    create_ts INTEGER NOT NULL,
    estimated_delete_ts INTEGER, -- when other code overwrote it
    utid INTEGER NOT NULL REFERENCES thread,
    start_address INTEGER NOT NULL, -- where it was first loaded
    size INTEGER NOT NULL,
    function_name TEXT NOT NULL,
    native_code_base64 TEXT,
    input_id INTEGER NOT NULL REFERENCES input,
    tier TEXT,
    source_file TEXT,
    line_number INTEGER
);

CREATE TABLE jit_frame (
    id INTEGER PRIMARY KEY,
    jit_code_id INTEGER NOT NULL REFERENCES jit_code,
    frame_id INTEGER NOT NULL REFERENCES stack_profile_frame,
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE etm_v4_configuration (
    id INTEGER PRIMARY KEY,
    set_id INTEGER REFERENCES etm_v4_configuration, -- the first of its recording
    cpu INTEGER,
    cs_trace_stream_id INTEGER NOT NULL,
    core_profile TEXT NOT NULL,
    arch_version TEXT NOT NULL,
    major_version INTEGER NOT NULL,
    minor_version INTEGER NOT NULL,
    max_speculation_depth INTEGER NOT NULL,
    bool_flags INTEGER NOT NULL, -- 1: it can count cycles; 2: timestamps are on
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE etm_v4_session (
    id INTEGER PRIMARY KEY,
    configuration_id INTEGER REFERENCES etm_v4_configuration,
    start_ts INTEGER,
    input_id INTEGER NOT NULL REFERENCES input,
    name TEXT -- the buffer of a snapshot
);

CREATE TABLE etm_v4_chunk (
    id INTEGER PRIMARY KEY,
    session_id INTEGER REFERENCES etm_v4_session,
    chunk_set_id INTEGER REFERENCES etm_v4_chunk, -- the first of its session
    size INTEGER NOT NULL,
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE etm_range ( -- one executed run of instructions
    id INTEGER PRIMARY KEY, -- within a chunk, in the order of execution
    input_id INTEGER NOT NULL REFERENCES input,
    chunk_id INTEGER REFERENCES etm_v4_chunk,
    utid INTEGER REFERENCES thread,
    mapping_id INTEGER REFERENCES stack_profile_mapping,
    start_address INTEGER NOT NULL,
    end_address INTEGER NOT NULL, -- after the last instruction
    rel_pc INTEGER NOT NULL,      -- of the first, in its binary
    instructions INTEGER NOT NULL,
    isa TEXT NOT NULL,
    branch TEXT,                  -- what the last instruction is
    taken INTEGER NOT NULL,
    gap_before TEXT               -- why trace is missing since the chunk's previous range
);

CREATE VIEW track AS
SELECT id, name, input_id FROM thread_track;

CREATE VIEW process_track AS -- the asynchronous tracks that no thread owns
SELECT thread_track.id, thread_track.name, upid, thread_track.input_id
FROM thread_track
JOIN thread USING (utid)
WHERE thread_track.name IS NOT NULL AND tid = 0;

CREATE VIEW cpu_profile_stack_sample AS -- where Perfetto has Chrome's samples
SELECT id, ts, callsite_id, utid, NULL AS process_priority, input_id FROM perf_sample;

CREATE VIEW thread_slice AS
SELECT slice.*, utid, thread.name AS thread_name, tid, is_main_thread,
       upid, process.name AS process_name, pid
FROM slice
JOIN thread ON utid = track_id
JOIN process USING (upid);

CREATE VIEW self_weight AS -- every slice, sample and total, in one shape
SELECT input_id, utid, event_id, callsite_id, count, weight, cpu_time FROM total
UNION ALL
SELECT input_id, utid, event_id, callsite_id, 1, weight, NULL FROM perf_sample
UNION ALL
SELECT input_id, track_id, event_id, callsite_id, NOT continued, self_dur, thread_self_dur
FROM slice;
