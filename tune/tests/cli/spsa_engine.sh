#!/bin/sh
# A UCI engine that shuffles its king's knight to a draw. Its node counts depend on every option but Unused.
# It logs each setoption to options.log in its working folder.
set -f
margin=75 depth=3 factor=0.75
while read -r line; do
    set -- $line
    case $1 in
    uci)
        echo "id name Shuffler"
        echo "option name Hash type spin default 1 min 1 max 65536"
        echo "option name Rfp Margin type spin default 75 min 0 max 200"
        echo "option name RfpDepth type spin default 3 min 1 max 8"
        echo "option name Unused type spin default 5 min 0 max 10"
        echo "option name Factor type string default 0.75"
        echo "option name Ponder type check default false"
        echo uciok
        ;;
    setoption)
        echo "${line#setoption name }" >>options.log
        case $3 in Rfp) margin=$6 ;; RfpDepth) depth=$5 ;; Factor) factor=$5 ;; esac
        ;;
    isready) echo readyok ;;
    position)
        # It sees who lacks the queen's knight.
        case $line in *r1bqkbnr/p*" w "* | */R1BQKBNR" b "*) score=300 ;; *r1bqkbnr/p* | */R1BQKBNR*) score=-300 ;; *) score=0 ;; esac
        case $line in *" moves "*) set -- ${line#* moves } ;; *) set -- ;; esac
        plies=$#
        ;;
    go)
        [ -e crash ] && [ "$margin" -gt 75 ] && exit 3
        case $((plies % 4)) in 0) move=g1f3 ;; 1) move=g8f6 ;; 2) move=f3g1 ;; 3) move=f6g8 ;; esac
        echo "info depth $depth score cp $score nodes $((2000 + margin + 300 * ${#factor})) pv $move"
        echo "bestmove $move"
        ;;
    quit) exit 0 ;;
    esac
done
