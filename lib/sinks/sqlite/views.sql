-- The views of sqlite-export. The rules at the top of tables.sql hold for them too.

CREATE VIEW trace_bounds AS
SELECT min(start_ts) AS start_ts, max(end_ts) AS end_ts FROM input;

CREATE VIEW track AS
SELECT thread_track.id, thread_track.name, thread_track.input_id,
       CASE WHEN thread_track.name IS NULL THEN 'thread_execution'
            WHEN tid != 0 THEN 'thread_track_event'
            WHEN pid != 0 THEN 'process_track_event'
            ELSE 'global_track_event' END AS type,
       CASE WHEN thread_track.name IS NOT NULL AND tid != 0 THEN (
           SELECT max(utid) -- the thread that owns this asynchronous track
           FROM thread AS owner
           JOIN thread_track AS own_track USING (utid)
           WHERE owner.upid = thread.upid AND owner.tid = thread.tid AND own_track.name IS NULL
       ) END AS parent_id
FROM thread_track
JOIN thread USING (utid)
JOIN process USING (upid)
UNION ALL
SELECT id, name, input_id, type, NULL FROM other_track;

CREATE VIEW process_track AS -- the asynchronous tracks that no thread owns, and those of frames
SELECT thread_track.id, thread_track.name, upid, thread_track.input_id
FROM thread_track
JOIN thread USING (utid)
WHERE thread_track.name IS NOT NULL AND tid = 0
UNION ALL
SELECT id, name, upid, input_id FROM other_track WHERE NOT is_counter;

CREATE VIEW counter_track AS
SELECT id, name, type, NULL AS parent_id, NULL AS source_arg_set_id, NULL AS machine_id, unit,
       NULL AS description, input_id
FROM other_track
WHERE is_counter;

CREATE VIEW cpu_counter_track AS
SELECT id, name, type, NULL AS parent_id, NULL AS source_arg_set_id, NULL AS machine_id, unit,
       NULL AS description, cpu, input_id
FROM other_track
WHERE is_counter AND cpu IS NOT NULL;

CREATE VIEW process_counter_track AS
SELECT id, name, type, NULL AS parent_id, NULL AS source_arg_set_id, NULL AS machine_id, unit,
       NULL AS description, upid, input_id
FROM other_track
WHERE is_counter AND upid IS NOT NULL;

CREATE VIEW thread_counter_track AS
SELECT id, name, type, NULL AS parent_id, NULL AS source_arg_set_id, NULL AS machine_id, unit,
       NULL AS description, utid, input_id
FROM other_track
WHERE is_counter AND utid IS NOT NULL;

CREATE VIEW counters AS
SELECT counter.*, name, unit FROM counter JOIN other_track ON other_track.id = track_id;

CREATE VIEW sched_slice AS
SELECT id, ts, dur, cpu, utid, end_state, priority, ucpu, input_id FROM sched;

CREATE VIEW cpu AS -- those on which a thread ran
SELECT DISTINCT cpu AS id, ucpu, cpu, NULL AS machine_id FROM sched WHERE cpu IS NOT NULL;

CREATE VIEW expected_frame_timeline_slice AS
SELECT frame.id, ts, dur, track_id, NULL AS category,
       CAST(coalesce(surface_frame_token, display_frame_token) AS TEXT) AS name, 0 AS depth,
       NULL AS parent_id, NULL AS arg_set_id, display_frame_token, surface_frame_token, upid,
       layer_name, frame.input_id, continued
FROM timeline_frame AS frame
JOIN other_track ON other_track.id = track_id
WHERE type = 'android_expected_frame_timeline';

CREATE VIEW actual_frame_timeline_slice AS
SELECT frame.id, ts, dur, track_id, NULL AS category,
       CAST(coalesce(surface_frame_token, display_frame_token) AS TEXT) AS name, 0 AS depth,
       NULL AS parent_id, NULL AS arg_set_id, display_frame_token, surface_frame_token, upid,
       layer_name, present_type, on_time_finish, gpu_composition, jank_type, jank_severity_type,
       prediction_type, jank_tag, frame.input_id, continued
FROM timeline_frame AS frame
JOIN other_track ON other_track.id = track_id
WHERE type = 'android_actual_frame_timeline';

CREATE VIEW cpu_profile_stack_sample AS -- where Perfetto has Chrome's samples
SELECT id, ts, callsite_id, utid, NULL AS process_priority, input_id FROM perf_sample;

CREATE VIEW thread_slice AS
SELECT slice.*, utid, thread.name AS thread_name, tid, is_main_thread,
       upid, process.name AS process_name, pid,
       (SELECT name FROM thread_track WHERE thread_track.id = track_id) AS track_name
FROM slice
JOIN thread ON utid = track_id
JOIN process USING (upid);

CREATE VIEW self_weight AS -- every slice, sample and total, in one shape
SELECT input_id, utid, event_id, callsite_id, count, weight, cpu_time FROM total
UNION ALL
SELECT input_id, utid, event_id, callsite_id, 1, weight, NULL FROM perf_sample
UNION ALL
SELECT input_id, utid, event_id, callsite_id, count, weight, NULL FROM heap_sample
UNION ALL
SELECT input_id, track_id, event_id, callsite_id, NOT continued, self_dur, thread_self_dur
FROM slice;
