#!/usr/bin/env bats
# scripts/layers/check.py keeps a source's record kinds out of generic code.

load ../support/common

@test "generic code may not name a source's kinds" {
    cp -r "$ROOT"/{lib,schemas,scripts} .
    python scripts/layers/check.py

    local code
    for code in TP_KIND_ETM_CHUNK 'TP_KINDS(INSTRUCTION)' 'struct tp_etm_block' tp_put_instruction '"etm_element"'; do
        echo "$code" >lib/sinks/sqlite/trial.c
        run -1 python scripts/layers/check.py
        assert_contains "$output" "lib/sinks/sqlite/trial.c may not name a kind of schemas/etm.toml"
    done
    mv lib/sinks/sqlite/trial.c lib/sources/etm
    python scripts/layers/check.py
}
