#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
# shellcheck disable=SC2016 # Java names hold dollar signs

load ../../support/common
load ../../sources/perfetto/perfetto

MAP=$ROOT/tests/filters/r8/mapping.txt

# Turns lines of `NAME|SIGNATURE|LINE` into a stream of frames.
frames() {
    jq -Rc 'split("|") | {kind: "frame", id: input_line_number, type: "managed", name: .[0],
        signature: (.[1] // ""), line: (.[2] // "0" | tonumber)}' | record-load
}

# restores FRAME EXPECTED [JQ]: by default the name and signature are compared.
restores() {
    assert_equal "$(frames <<<"$1" | frame-symbolize --quiet --r8-map "$MAP" |
        record-dump --kind frame | jq -r "${3:-.name + .signature}")" "$2"
}

# Real maps

# trace_of CLASSES TRACE: a method trace that calls each method of those classes.
trace_of() {
    javap -p -s "$1"/**/*.class | python -m filters.r8.javap_trace >"$2"
}

# obfuscate NAME [PROGUARD OPTION...]: makes NAME.txt, and NAME.trace from the obfuscated classes.
obfuscate() {
    proguard -injars classes -outjars "$1/" -printmapping "$1.txt" -dontwarn -dontnote -dontshrink \
        -dontoptimize -dontpreverify -keep 'class com.example.shop.Shop' "${@:2}" >/dev/null
    trace_of "$1" "$1.trace"
}

fold() {
    art-tokenize "$1" | frame-intern | frame-symbolize "${@:2}" |
        stack-fold --weight calls --signatures
}

@test "ProGuard's maps restore two separately obfuscated builds to the plain one" {
    shopt -s globstar
    javac -g -J-XX:TieredStopAtLevel=1 --release 8 -d classes "$ROOT/tests/filters/r8/Shop.java"
    trace_of classes plain.trace
    printf '%s\n' z y x w v u >words
    obfuscate one -keepattributes LineNumberTable,SourceFile -overloadaggressively
    obfuscate two -repackageclasses p -obfuscationdictionary words -classobfuscationdictionary words

    fold plain.trace >expected
    grep -qF 'com.example.shop.Shop$Cart.add([Lcom/example/shop/Shop$Item:I)V 3' expected
    for build in one two; do
        assert_equal "$(fold $build.trace | grep -c 'Cart\|Item')" 0
        assert_equal "$(fold $build.trace --strict --r8-map $build.txt)" "$(<expected)"
    done

    run --separate-stderr fold one.trace --r8-map two.txt
    assert_one_line "$stderr" "the mapping file fits poorly"
}

@test "a simpleperf recording gets its names back" {
    need_corpus
    cat >map.txt <<'MAP'
androidx.fragment.app.FragmentActivity -> a.h.a.c:
    void startActivityForResult(android.content.Intent,int) -> startActivityForResult
com.example.Grid -> b.a.a.b.c.b:
    1:3:void onItemClick(android.view.View):10:12 -> onItemClick
MAP
    perf-tokenize "$CORPUS/perf/simpleperf/perf_need_proguard_mapping.data" | frame-intern -o in.tps
    frame-symbolize --quiet in.tps | stack-fold >before
    frame-symbolize --quiet --r8-map map.txt in.tps | stack-fold >after
    grep -qF ';b.a.a.b.c.b.onItemClick;' before
    assert_equal "$(<after)" "$(sed -e 's/;a\.h\.a\.c\./;androidx.fragment.app.FragmentActivity./g' \
        -e 's/;b\.a\.a\.b\.c\.b\./;com.example.Grid./g' before)"
}

# Constructed maps

@test "Perfetto samples get the calls that were inlined at their lines" {
    construct <<'END'
apk = t.mapping("/data/app/com.example/base.apk")
for ts, line in enumerate([2, 9, 9]):
    t.sample(ts, t.callstack(t.frame("a.b.a", apk, line, line)))
END
    assert_equal "$(resolved | frame-symbolize --r8-map "$MAP" |
        stack-fold --root none --weight samples)" \
        "com.example.Cart.add;com.example.Price.cents;com.example.Price.round 1
com.example.Cart.clear 2"
}

@test "a descriptor tells apart the methods that share a name" {
    restores 'a.b.a|()V' 'com.example.Cart.clear()V'
    restores 'a.b.a|(Ljava/lang/String;[J)[[La/c;' \
        'com.example.Cart.split(Ljava/lang/String;[J)[[Lcom/example/Item;'
    restores 'a.b.d|(ZBCSF)D' 'com.example.Cart.weigh(ZBCSF)D'
    restores 'a.b.a|()V' 'a.b.a Cart.kt' '.original_name + " " + .file'
}

@test "a residual signature stands for the whole method, which is the last line of a chain" {
    restores 'a.b.a|(La/c;)V' 'com.example.Cart.add(Lcom/example/Item;I)V'
    restores 'a.b.a|(La/c;I)V' 'com.example.Cart.a(Lcom/example/Item;I)V'
    restores 'a.b.a|(La/c;)V|2' '[57,[]]' '[.line, .inline_names] | tojson'
}

@test "a name alone is restored only if all its methods agree" {
    restores 'a.b.b' 'com.example.Cart.size'
    restores 'a.b.b|(J)I' 'com.example.Cart.size(J)I'
    restores 'a.b.a' 'com.example.Cart.a'
    restores 'a.b.onClick' 'com.example.Cart.onClick'
}

@test "a line picks the method, its source line and the calls inlined there" {
    local place='"\(.name) \(.file):\(.line)"'
    restores 'a.b.a||6' 'com.example.Cart.add Cart.kt:59' "$place"
    restores 'a.b.a||9' 'com.example.Cart.clear Cart.kt:71' "$place"
    restores 'a.b.toString||13' 'com.example.Cart.toString Cart.kt:13' "$place"
    restores 'a.b.a||3' 'com.example.Cart.add Cart.kt:57' "$place"
    restores 'a.b.a||3' \
        '[["com.example.Price.cents","com.example.Price.round"],["Price.java","Price.java"],[20,82]]' \
        '[.inline_names, .inline_files, .inline_lines] | tojson'
}

@test "a moved method is named by the class that it came from" {
    restores 'a.b.c|()V' 'com.example.Price.reset Price.java' '.name + " " + .file'
}

@test "a synthesized wrapper is named as the one function that it wraps" {
    restores 'a.d.run|()V' 'com.example.Cart.lambda$checkOut$0()V'
    restores 'a.d.run||3' 'com.example.Cart.lambda$checkOut$0 91 0' \
        '"\(.name) \(.line) \(.inline_names | length)"'
    restores 'a.e.a|(Ljava/lang/Object;)V' 'com.example.Till.open(Ljava/lang/String;)V'
    restores 'a.d.a|(I)V' 'com.example.Cart$$ExternalSyntheticLambda0.pick(I)V'
    restores 'a.e.b|()V' 'com.example.Till.close()V'
    restores 'a.f.a|()I' 'com.example.Till$$ExternalSyntheticOutline0.m()I'
}

@test "Android's declarations and shared-code marks keep their form" {
    restores 'a.c[][] a.b.a(java.lang.String, long[])' \
        'com.example.Item[][] com.example.Cart.split(java.lang.String, long[])'
    restores 'a.c[] a.b.kept(int, a.c)' \
        'com.example.Item[] com.example.Cart.kept(int, com.example.Item)'
    restores 'a.b.b [DEDUPED]' 'com.example.Cart.size [DEDUPED]'
}

@test "other names stay, and so do frames that are restored already" {
    restores 'java.util.List.add|(La/c;)Z' 'java.util.List.add(Lcom/example/Item;)Z'
    restores $'memcpy\nparse.cold\n.\n()' $'memcpy\nparse.cold\n.\n()'
    frames <<<'a.b.b||2' | frame-symbolize --r8-map "$MAP" -o once.tps
    printf 'Other -> com.example.Cart:\n    1:99:int f():5:5 -> size\n' >again.txt
    assert_equal "$(frame-symbolize --quiet --r8-map again.txt once.tps | record-dump --kind frame)" \
        "$(record-dump --kind frame once.tps)"
}

@test "a map that fits poorly gets one warning" {
    printf '%s\n' 'a.b.a|()V' 'a.b.b|()I' 'a.b.onClick|()V' 'java.util.Map.of|()V' | frames >good.tps
    frame-symbolize --strict --r8-map "$MAP" good.tps -o out.tps

    printf '%s\n' 'a.b.a|()V' 'a.b.b|(JJ)I' 'a.b.z|()V' 'a.zz.run|()V' | frames >other.tps
    run --separate-stderr frame-symbolize --r8-map "$MAP" other.tps -o out.tps
    assert_one_line "$stderr" "lacks 3 of 4 obfuscated methods, such as a.b.b"

    frames <<<'org.other.App.start' >unrelated.tps
    run --separate-stderr frame-symbolize --r8-map "$MAP" unrelated.tps -o out.tps
    assert_one_line "$stderr" "lists no class of the trace"
}

@test "a map gives the same result however it was saved" {
    printf '%s\n' 'a.b.a|(La/c;)V' 'a.b.a||3' 'a.d.run' 'a.b.c' 'a.f.a' | frames >in.tps
    frame-symbolize --r8-map "$MAP" in.tps -o expected.tps
    sed 's/$/\r/' "$MAP" >crlf.map
    { printf '\xef\xbb\xbf' && grep -v '^# [c{].*\(R8$\|mapping\)' "$MAP"; } >bom.map
    sed 's/$/  \n/' "$MAP" >blank-lines.map
    sed 's/^  */\t/; s/ -> /  ->  /; /#/!s/,/, /g' "$MAP" >spacing.map
    sed 's/^ *//' "$MAP" | head -c -1 >unindented.map
    gzip <"$MAP" >gzip.map
    for map in *.map; do
        frame-symbolize --strict --r8-map "$map" in.tps | cmp - expected.tps
    done
}

@test "a damaged map restores what it can, and says where it is damaged" {
    frames <<<$'a.b.a\na.b.b' >in.tps
    printf '%s\n' 'Cart -> a.b:' '    1:x:void broken() -> a' '    void add() -> a' 'Till -> a.e' \
        '    void ring() -> b' >map.txt
    run --separate-stderr frame-symbolize --r8-map map.txt in.tps -o out.tps
    assert_contains "$stderr" "3 lines of the mapping file could not be read, so some names may stay obfuscated: map.txt, first at line 2."
    assert_equal "$(record-dump --kind frame --fields name out.tps)" $'Cart.add\nCart.b'
}

@test "what is no map of one build is refused" {
    frames <<<'a.b.a' >in.tps
    fails_with 1 "absent.txt" frame-symbolize --r8-map absent.txt in.tps -o out.tps
    printf '# seeds\ncom.example.Cart: void add()\n' >seeds.txt
    fails_with 1 "seeds.txt: line 2: not an R8 or ProGuard mapping file" \
        frame-symbolize --r8-map seeds.txt in.tps -o out.tps
    printf 'Cart -> a.b:\nTill -> a.b:\n' >two.txt
    fails_with 1 "line 2: a second class is renamed to a.b" \
        frame-symbolize --r8-map two.txt in.tps -o out.tps
}
