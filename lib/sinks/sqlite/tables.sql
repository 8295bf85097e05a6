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
    input_id INTEGER NOT NULL REFERENCES input,
    int_value INTEGER -- if str_value is a whole number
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
    continued INTEGER NOT NULL,  -- already open at the start of a time window
    slice_id INTEGER NOT NULL,   -- Perfetto's other name for id
    cat TEXT                     -- and for category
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

CREATE TABLE sched ( -- one stay of a thread on a processor; the idle task has none
    id INTEGER PRIMARY KEY,
    ts INTEGER NOT NULL,
    dur INTEGER NOT NULL, -- -1 if its end was not recorded
    cpu INTEGER,
    utid INTEGER NOT NULL REFERENCES thread,
    end_state TEXT,
    priority INTEGER,
    ucpu INTEGER, -- the same as cpu
    ts_end INTEGER NOT NULL,
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE thread_state (
    id INTEGER PRIMARY KEY,
    ts INTEGER NOT NULL,
    dur INTEGER NOT NULL, -- -1 if its end was not recorded
    cpu INTEGER,
    utid INTEGER NOT NULL REFERENCES thread,
    state TEXT, -- 'Running', or letters such as 'R', 'S' and 'D'; NULL if the reason is unknown
    io_wait INTEGER,
    blocked_function TEXT,
    waker_utid INTEGER REFERENCES thread,     -- on the runnable row that a wake-up began
    waker_id INTEGER REFERENCES thread_state, -- the waker's running row at that time
    irq_context INTEGER,
    ucpu INTEGER, -- the same as cpu
    input_id INTEGER NOT NULL REFERENCES input,
    ended_by_utid INTEGER REFERENCES thread, -- the waker, on the blocked row that it ended
    callsite_id INTEGER REFERENCES stack_profile_callsite, -- where it waited
    continued INTEGER NOT NULL -- it began before a time window
);

CREATE TABLE state_total ( -- time in a state that has no start, as in an aggregated stream
    input_id INTEGER NOT NULL REFERENCES input,
    utid INTEGER REFERENCES thread,
    state TEXT NOT NULL, -- 'running', 'runnable', 'sleeping', 'uninterruptible', 'blocked' or 'other'
    waker_utid INTEGER REFERENCES thread,
    callsite_id INTEGER REFERENCES stack_profile_callsite,
    count INTEGER NOT NULL, -- of waits
    dur INTEGER NOT NULL
);

CREATE TABLE heap_profile_allocation ( -- since the last dump: allocated if positive, else freed
    id INTEGER PRIMARY KEY,
    ts INTEGER NOT NULL,
    upid INTEGER NOT NULL REFERENCES process,
    heap_name TEXT NOT NULL,
    callsite_id INTEGER REFERENCES stack_profile_callsite,
    count INTEGER NOT NULL,
    size INTEGER NOT NULL,
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE heap_sample ( -- what a stack gained since the last dump, by one event's measure
    input_id INTEGER NOT NULL REFERENCES input,
    ts INTEGER NOT NULL,
    utid INTEGER NOT NULL REFERENCES thread, -- the track of its process
    event_id INTEGER NOT NULL REFERENCES event,
    heap_name TEXT NOT NULL,
    measure TEXT NOT NULL, -- 'alloc_space', 'alloc_objects', 'inuse_space' or 'inuse_objects'
    callsite_id INTEGER REFERENCES stack_profile_callsite,
    count INTEGER NOT NULL,
    weight INTEGER NOT NULL
);

CREATE TABLE other_track ( -- of a counter or of frames; no thread_track has its id
    id INTEGER PRIMARY KEY,
    input_id INTEGER NOT NULL REFERENCES input,
    name TEXT,
    type TEXT NOT NULL,
    is_counter INTEGER NOT NULL,
    unit TEXT,
    cpu INTEGER, -- at most one of these three is set
    upid INTEGER REFERENCES process,
    utid INTEGER REFERENCES thread
);

CREATE TABLE counter ( -- a value holds until the next one on its track
    id INTEGER PRIMARY KEY,
    ts INTEGER NOT NULL,
    track_id INTEGER REFERENCES other_track,
    value REAL,
    arg_set_id INTEGER,
    input_id INTEGER NOT NULL REFERENCES input
);

CREATE TABLE timeline_frame ( -- the rows of both *_frame_timeline_slice views
    id INTEGER PRIMARY KEY,
    input_id INTEGER NOT NULL REFERENCES input,
    ts INTEGER NOT NULL,
    dur INTEGER NOT NULL, -- -1 if its end was not recorded
    track_id INTEGER NOT NULL REFERENCES other_track,
    display_frame_token INTEGER NOT NULL,
    surface_frame_token INTEGER, -- NULL for a frame of the whole display
    layer_name TEXT,
    present_type TEXT,
    on_time_finish INTEGER,
    gpu_composition INTEGER,
    jank_type TEXT,
    jank_severity_type TEXT,
    prediction_type TEXT,
    jank_tag TEXT,
    continued INTEGER NOT NULL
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
