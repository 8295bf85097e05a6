#!/usr/bin/env bats
# The names that reports, flame graphs and comparisons sum by.

# bats file_tags=quick
load ../support/common

# rows FIELDS OPTION...: the report's rows, one to a line.
rows() {
    tracepipe --strict --format json "${@:2}" | jq -r ".rows[] | [$1] | join(\"|\")"
}

# sums_as NAME [PLAIN]: a report calls the frame PLAIN, or leaves its name alone.
sums_as() {
    printf 'main 1\nmain;%s 2\n' "$1" >>names.folded
    echo "${2:-$1}" >>expected
}

check_names() {
    assert_equal "$(rows .name names.folded | grep -vx main | sort)" "$(sort -u expected)"
}

@test "ids in Android's slice names are left out, and other numbers stay" {
    need jq
    sums_as 'Choreographer#doFrame 191185' 'Choreographer#doFrame'
    sums_as 'Choreographer#doFrame -1' 'Choreographer#doFrame'
    sums_as 'Choreographer#doFrame - resynced to 5 in 3.2ms' 'Choreographer#doFrame - resynced to * in *ms'
    sums_as 'DrawFrames 7' DrawFrames
    sums_as 'commit 191192 vsyncIn 10.34ms' 'commit * vsyncIn *ms'
    sums_as 'Lock contention on thread list lock (owner tid: 7444)' 'Lock contention on thread list lock (owner tid: *)'
    sums_as 'monitor contention with owner binder:18_2D (182) at A.f()(A.java:6) waiters=0' \
        'monitor contention with owner binder:*_* (*) at A.f()(A.java:6) waiters=*'
    sums_as 'Open oat file /data/app/~~PLy8==/com.shop-qT-p6==/base.odex' 'Open oat file /data/app/~~*/com.shop-*==/base.odex'
    sums_as 'android.os.Handler: #14'
    sums_as 'android.os.Handler: #15'
    sums_as 'DrawFrames 7 late'
    sums_as 'level 2'
    check_names
}

@test "compilers' clones lose their suffixes, and methods of the same name do not" {
    need jq
    sums_as a.constprop.0.isra.0 a
    sums_as b.part.12.cold b
    sums_as c.cold c
    sums_as d.lto_priv.1 d
    sums_as e.llvm.123456 e
    sums_as 'f.isra.0_[k]' 'f_[k]'
    sums_as 'geo::g(int) [clone .isra.0] [clone .cold]' 'geo::g(int)'
    sums_as 'geo::h(int) (.cold.1)' 'geo::h(int)'
    sums_as com.app.Engine.cold
    sums_as Mime.part
    sums_as main.partition
    sums_as main.run.func1.2
    sums_as libc.so.6+0x10
    check_names
}

@test "a piece merges into its own function, and recursion and other sinks are left alone" {
    need jq
    printf '%s\n' 'main;emit 1' 'main;emit;emit.part.0 2' 'main;emit;emit.part.0;emit.part.0.cold;abort 4' \
        'main;walk;walk.isra.0 8' >pieces.folded
    printf '%s\n' 'main;emit 3' 'main;emit;abort 4' 'main;walk;walk 8' >plain.folded
    assert_equal "$(tracepipe --title t --format svg pieces.folded)" "$(tracepipe --title t --format svg plain.folded)"
    assert_equal "$(rows .name,.self --exact-names --focus 'isra' pieces.folded | head -n 1)" "walk.isra.0|8"
    assert_equal "$(tracepipe --format folded pieces.folded)" "$(<pieces.folded)"
    tracepipe pieces.folded -o pieces.pb.gz
    assert_equal "$(tracepipe --format folded pieces.pb.gz)" "$(<pieces.folded)"
}

@test "equal builds pass a gate despite ids and clones, and a slower one fails" {
    printf '%s\n' 'DrawFrames 1;work.constprop.0 60' 'DrawFrames 2;work.constprop.0 40' >old.folded
    echo 'DrawFrames 9;work 100' >new.folded
    echo 'DrawFrames 9;work.isra.0 140' >slow.folded
    profile-diff old.folded new.folded --fail-function-above 0
    fails_with 3 "is new" profile-diff old.folded new.folded --fail-function-above 0 --exact-names
    fails_with 3 "of work grew by 40.00%" profile-diff old.folded slow.folded --fail-function-above 25
}

# frames NAME:SCOPE:FILE...: a stream in which the first frame weighs 1, the next 2, then 4.
frames() {
    local id=0 name scope file
    echo '{"kind":"mapping","id":1,"name":"/bin/app"}'
    for frame; do
        IFS=: read -r name scope file <<<"$frame"
        echo "{\"kind\":\"frame\",\"id\":$((++id)),\"mapping\":1,\"type\":\"native\",\"name\":\"$name\",\"scope\":\"$scope\",\"file\":\"$file\",\"line\":3}"
        echo "{\"kind\":\"callsite\",\"id\":$id,\"frame\":$id}"
        echo "{\"kind\":\"sample\",\"callsite\":$id,\"weight\":$((1 << (id - 1)))}"
    done
}

@test "static functions of one name are rows and boxes of their own, with their clones" {
    need jq
    frames step:a.c step.isra.0:a.c step:b.c 'step:[global]' step::/src/c.c alone:a.c | record-load >t.tps
    assert_equal "$(rows .name,.detail,.self t.tps)" "alone|/bin/app|32
step|/bin/app|24
step|/bin/app (b.c)|4
step|/bin/app (a.c)|3"
    assert_contains "$(profile-report t.tps)" "app (b.c)  step"
    assert_equal "$(flame-render --format svg t.tps | grep -c '<title>step')" 3
}

@test "--by line shows as much of a path as tells its file from the others" {
    frames f::/src/net/util.c g::/src/disk/util.c h::/src/disk/main.c | record-load >t.tps
    assert_equal "$(profile-report --by line t.tps | grep -o '[^ ]*\.c:3' | xargs)" \
        "main.c:3 disk/util.c:3 net/util.c:3"
}
