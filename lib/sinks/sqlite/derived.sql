-- What follows from the other rows. It runs last, since it needs the indexes.

UPDATE thread_state
SET waker_id = (
    SELECT CASE WHEN waker.dur = -1 OR waker.ts + waker.dur >= thread_state.ts THEN waker.id END
    FROM thread_state AS waker
    WHERE waker.utid = thread_state.waker_utid AND waker.ts <= thread_state.ts
      AND waker.state = 'Running'
    ORDER BY waker.ts DESC
    LIMIT 1)
WHERE waker_utid IS NOT NULL;

-- What was freed is what was allocated, less the growth of what is in use.
INSERT INTO heap_profile_allocation (input_id, ts, upid, heap_name, callsite_id, count, size)
WITH gain AS (
    SELECT heap_sample.input_id, ts, upid, heap_name, callsite_id,
           sum(CASE measure WHEN 'alloc_space' THEN count END) AS allocated_count,
           sum(CASE measure WHEN 'alloc_space' THEN weight END) AS allocated_size,
           sum(CASE measure WHEN 'inuse_space' THEN count END) AS kept_count,
           sum(CASE measure WHEN 'inuse_space' THEN weight END) AS kept_size
    FROM heap_sample
    JOIN thread USING (utid)
    GROUP BY ts, upid, heap_name, callsite_id
), change AS (
    SELECT input_id, ts, upid, heap_name, callsite_id, allocated_count AS count,
           allocated_size AS size
    FROM gain
    UNION ALL
    SELECT input_id, ts, upid, heap_name, callsite_id, kept_count - coalesce(allocated_count, 0),
           kept_size - coalesce(allocated_size, 0)
    FROM gain
)
SELECT * FROM change WHERE count != 0 OR size != 0
ORDER BY input_id, ts, upid, heap_name, callsite_id, size DESC;
