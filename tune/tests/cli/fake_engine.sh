#!/bin/sh
# A UCI engine that only shuffles its king's knight, and misbehaves as its first argument says.
# It logs its process id and every command to MODE.log in its working folder.
mode=$1
log=$mode.log
echo "pid $$" >>"$log"
set -f

# In the second game of its life.
misbehave() {
    case $mode in
    crash) echo "out of cheese" >&2; exit 3 ;;
    hang) sleep 600 & echo "pid $!" >>"$log"; wait ;;
    flood) exec yes "info string $(printf '%01000d' 0)" ;;
    endless-line) exec cat /dev/zero ;;
    illegal) move=e2e5 ;;
    late) sleep 1 ;;
    esac
}

[ "$mode" = exits ] && { echo "no network file"; exit 7; }
games=0
while read -r line; do
    echo "$line" >>"$log"
    set -- $line
    case $1 in
    uci)
        [ "$mode" = odd-default ] && echo "option name Margin type spin default 12 min 0 max 9"
        printf 'a banner\r\nid name Fake\r\n'
        echo "option name Move Overhead type spin default 10 min 0 max 100"
        echo "option name Threads type spin default 4 min 1 max 8"
        [ "$mode" = many-options ] && seq -f 'option name P%g type spin default 0 min 0 max 9' 5000
        echo "option name Ponder type check default false"
        [ "$mode" = noisy ] && printf 'info string \033[2J\rforged\nid name \033[2J\n' && echo grumble >&2
        [ "$mode" = pinned ] && grep Cpus_allowed_list /proc/$$/status >>"$log"
        printf 'uciok\r\n'
        ;;
    setoption) printf 'info string %0200d\n' 0; printf '%0200d\n' 0 >&2 ;;
    isready) echo readyok ;;
    ucinewgame) [ "$mode" = slow-to-reset ] && sleep 5; games=$((games + 1)) ;;
    position) position=$line; while [ $# -gt 0 ] && [ "$1" != moves ]; do shift; done; plies=$(($# > 0 ? $# - 1 : 0)) ;;
    go)
        nodes=5000
        [ "$2" = nodes ] && nodes=$3
        case $((plies % 4)) in 0) move=g1f3 ;; 1) move=g8f6 ;; 2) move=f3g1 ;; 3) move=f6g8 ;; esac
        # It guesses the reply, rightly if it ponders on White's move, and prints more than a pipe holds.
        case $move in g1f3) guess=g8f6 ;; f3g1) guess=f6g8 ;; *) guess=b1c3 ;; esac
        [ "$2" = ponder ] && { seq -f 'info string %g' 10000; echo pondered >>"$log"; continue; }
        case $mode in
        oversleeps) sleep 1 ;;
        searches-on) echo "info depth 30 score cp 0 nodes 90000000"; continue ;;
        silent) continue ;;
        stops-early) nodes=20 ;;
        esac
        score=0
        [ "$mode" = tablebase ] && [ $((plies % 2)) = 0 ] && score=19998
        # It sees who lacks the queen's knight, and counts as its mode says.
        case $position in *r1bqkbnr/p*" w "* | */R1BQKBNR" b "*) score=300 ;; *r1bqkbnr/p* | */R1BQKBNR*) score=-300 ;; esac
        [ "$mode" = blind ] && score=0
        [ "$mode" = hundredfold ] && score=$((100 * (score + 20 - 40 * (plies % 2))))
        [ "$mode" = whites ] && case "$position $((plies % 2))" in *" b "* | *1) score=$((-score - 20)) ;; *) score=$((score + 20)) ;; esac
        pv=$move
        [ "$mode" = bad-pv ] && pv="$move a1a8"
        [ "$games" = 2 ] && misbehave
        printf 'info depth 1 score cp %s nodes %s pv %s\nbestmove %s ponder %s\n' "$score" "$nodes" "$pv" "$move" "$guess"
        ;;
    ponderhit) echo "bestmove $move ponder $guess" ;;
    stop) echo "bestmove a1a1" ;;
    quit) [ "$mode" = ignores-quit ] || exit 0 ;;
    esac
done
[ "$mode" = ignores-quit ] && trap '' TERM && exec sleep 600
