#!/bin/sh
# Stands in for a C or C++ compiler in the trial builds of `tune init`, under that compiler's name.
# It turns optimisation off. Of a command that compiles and links many files, it compiles only those that have changed.
PATH=${PATH#*:}
compiler=${0##*/}
quick="-O0 -fno-lto"

sources=0
for word; do
    case $word in
        -c | -E | -S | -x* | -M* | *[!!-~]*.c*) exec "$compiler" "$@" $quick ;;
        -*) ;;
        *.c | *.cc | *.cpp | *.cxx) sources=$((sources + 1)) ;;
    esac
done
[ $sources -gt 1 ] || exec "$compiler" "$@" $quick

objects=.tune-objects/$(echo "$compiler $*" | cksum | tr ' ' -)
mkdir -p "$objects"

# The arguments are a source, its object, and then the whole command, of which the flags are kept.
compile() {
    source=$1 object=$2 previous=
    shift 2
    for word; do
        shift
        case $previous:$word in
            -o:* | *:-o) ;;
            *:-* | -[DUI]:* | -include:* | -isystem:* | -arch:* | -target:*) set -- "$@" "$word" ;;
        esac
        previous=$word
    done
    set -- "$@" $quick -Wno-unused-command-line-argument -MMD -MF "$object.d" -c "$source" -o "$object"
    # Forced inlining may need the optimiser.
    "$compiler" "$@" 2>/dev/null || "$compiler" "$@" -Og
}

is_current() {
    [ -f "$1" ] && [ -z "$(find $(sed -e '1s/^[^:]*://' -e 's/\\$//' "$1.d") -newer "$1" 2>&1)" ]
}

object_of() {
    echo "$objects/$(echo "$1" | tr / -).o"
}

for file; do
    case $file in
        -*) ;;
        *.c | *.cc | *.cpp | *.cxx) is_current "$(object_of "$file")" || compile "$file" "$(object_of "$file")" "$@" || exit ;;
    esac
done
for word; do
    shift
    case $word in
        -*) ;;
        *.c | *.cc | *.cpp | *.cxx) word=$(object_of "$word") ;;
    esac
    set -- "$@" "$word"
done
exec "$compiler" "$@" $quick
