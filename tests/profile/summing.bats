#!/usr/bin/env bats
# What the sinks that sum must get right however their work is arranged.

# bats file_tags=quick
load ../support/common

# Stacks of names that are prefixes of one another, some of which look like a name and a weight.
awkward_stacks() {
    awk 'BEGIN {
        srand(1)
        count = split("a|a 1|a 10|a 2x|a -1|a1|a!|a:b|b", names, "|")
        for (line = 0; line < 2000; line++) {
            stack = names[1 + int(rand() * count)]
            while (rand() < 0.6) stack = stack ";" names[1 + int(rand() * count)]
            print stack, int(rand() * 15) - 3
        }
    }'
}

@test "folded lines are summed and sorted as awk and sort do it" {
    awkward_stacks >stacks.txt
    awk '{ weight = $NF; sub(/ [^ ]*$/, ""); sums[$0] += weight }
        END { for (stack in sums) if (sums[stack] != 0) print stack, sums[stack] }' stacks.txt |
        LC_ALL=C sort >expected.txt
    folded-tokenize stacks.txt | stack-fold | cmp - expected.txt
}

@test "a stack with no thread joins that of a thread named like its first function" {
    echo 'main;work 2' | folded-tokenize >rootless.tps
    echo 'work 3' | folded-tokenize | record-dump |
        sed 's/"thread_id":0/"thread_id":1/
            /"kind":"event"/a {"kind":"thread","id":1,"tid":1,"name":"main","stream":1}' |
        record-load >rooted.tps
    [ "$(stack-fold rooted.tps rootless.tps)" = 'main;work 5' ]
}

@test "names that fold to the same text share their lines" {
    printf 'a:b;c 2\nsemicolon;c 3\n' | folded-tokenize | record-dump | sed 's/semicolon/a;b/' |
        record-load >twins.tps
    [ "$(stack-fold twins.tps)" = 'a:b;c 5' ]
}

@test "a stream that fails leaves no function behind" {
    echo 'main;good 2' | folded-tokenize >good.tps
    echo 'main;lost 3' | folded-tokenize | head -c -1 >cut.tps
    run profile-report --keep-going --callers lost good.tps cut.tps
    [[ $output == *"no function matches"* ]]
}

@test "the top rows of a report are the start of the whole ranking" {
    seq 300 | awk '{ print "main;f" $1, 1 + $1 * 37 % 11 }' | folded-tokenize >many.tps
    profile-report --format csv many.tps >all.csv
    for top in 1 7 150 299; do
        profile-report --format csv --top $top many.tps | cmp - <(head -n $((top + 1)) all.csv)
    done
}
