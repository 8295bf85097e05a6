-- These are built after the rows are in, which is faster than keeping them up to date.

CREATE INDEX slice_by_track ON slice (track_id, ts);
CREATE INDEX slice_by_parent ON slice (parent_id);
CREATE INDEX perf_sample_by_thread ON perf_sample (utid, ts);
CREATE INDEX perf_sample_by_callsite ON perf_sample (callsite_id);
CREATE INDEX total_by_callsite ON total (callsite_id);
CREATE INDEX callsite_by_parent ON stack_profile_callsite (parent_id);
CREATE INDEX callsite_by_frame ON stack_profile_callsite (frame_id);
CREATE INDEX frame_by_name ON stack_profile_frame (name);
CREATE INDEX symbol_by_set ON stack_profile_symbol (symbol_set_id);
CREATE INDEX jit_code_by_address ON jit_code (start_address);
CREATE INDEX jit_frame_by_frame ON jit_frame (frame_id);
CREATE INDEX etm_range_by_chunk ON etm_range (chunk_id);
CREATE INDEX thread_name_by_thread ON thread_name (utid, ts);
CREATE INDEX label_by_key ON label (key, value);
CREATE INDEX thread_state_by_thread ON thread_state (utid, ts);
CREATE INDEX sched_by_thread ON sched (utid, ts);
CREATE INDEX counter_by_track ON counter (track_id, ts);
CREATE INDEX heap_allocation_by_callsite ON heap_profile_allocation (callsite_id);
