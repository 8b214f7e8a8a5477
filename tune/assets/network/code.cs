
#nullable disable
using System;
using System.Numerics;

public sealed class TuneNetwork
{
    public static bool Ready => TuneWeights.Ready;
    private const int Width = TuneWeights.Width;

    // The weights are rows of Width: 768 for the pieces, one of biases, and two for each output bucket.
    // The buckets' biases follow. In the first rows 1.0 is stored as 255, and in those of the output as 64.
    private static readonly short[] Weights = TuneWeights.All;
    private const int BiasRow = 768, OutputRow = 769, Buckets = 4, One = 255, OutputOne = 64, WhiteKing = 11;

    // The engine's own numbering, as `tune` found it.
    private const int WhiteToMove = {{WHITE}};
//? mailbox
    private static readonly byte[] WordOfSquare =
    {
        {{WORD_OF_SQUARE}}
    };
    // By the last bits of a word.
    private static readonly byte[] PieceOfWord =
    {
        {{PIECE_OF_WORD}}
    };
//? bitboards
    // A piece stands where both of its two words have a bit.
    private static readonly byte[] WordsOfPiece =
    {
        {{WORDS_OF_PIECE}}
    };
    private static readonly byte[] SquareOfBit =
    {
        {{SQUARE_OF_BIT}}
    };
//? all

    [ThreadStatic]
    private static TuneNetwork state;

    /// <summary>The result of Evaluate.</summary>
    public int Score { get; private set; }
    // What the engine has passed.
    private readonly long[] words = new long[256];
    private int wordCount;
    // The last position that this thread evaluated, with its sums.
    private readonly short[] sums = new short[2 * Width];
//? bitboards
    private readonly long[] bitboards = new long[12];
//? all
    private readonly int[] squares = new int[64], kings = new int[2], pieceCounts = new int[2];
    // What each side XORs into a square, and whether its sums have been computed.
    private readonly int[] flips = new int[2];
    private readonly bool[] hasSums = new bool[2];

    /// <summary>This thread's state, ready for the words of a position.</summary>
    public static TuneNetwork Begin()
    {
        TuneNetwork own = state ??= new TuneNetwork();
        own.wordCount = 0;
        return own;
    }

    public void Add(long word) => words[wordCount++] = word;

    /// <summary>Sets Score. It is false if a king is alone, since your own eval knows better how to mate.</summary>
    public bool Evaluate(int sideToMove)
    {
        FollowWords();
        if (pieceCounts[0] < 2 || pieceCounts[1] < 2) return false;
        FollowKing(0);
        FollowKing(1);
        int mover = sideToMove == WhiteToMove ? 0 : 1;
        int bucket = (Math.Min(pieceCounts[0] + pieceCounts[1], 32) - 1) * Buckets / 32;
        int total = One * Weights[(OutputRow + 2 * Buckets) * Width + bucket]
            + Output(mover, OutputRow + 2 * bucket)
            + Output(1 - mover, OutputRow + 2 * bucket + 1);
        Score = (int)Math.Round((double)total * TuneWeights.Scale / (One * One * OutputOne));
//? for_white
        // The engine's eval is from White's side.
        if (mover == 1) Score = -Score;
//? all
        return true;
    }

    private int Output(int viewer, int row)
    {
        Vector<int> total = Vector<int>.Zero;
        for (int unit = 0; unit < Width; unit += Vector<short>.Count)
        {
            var sum = new Vector<short>(sums, viewer * Width + unit);
            Vector<short> active = Vector.Min(Vector.Max(sum, Vector<short>.Zero), new Vector<short>(One));
            // This product fits 16 bits.
            Vector.Widen(active * new Vector<short>(Weights, row * Width + unit), out var low, out var high);
            Vector.Widen(active, out var lowActive, out var highActive);
            total += low * lowActive + high * highActive;
        }
        return Vector.Dot(total, Vector<int>.One);
    }

    private void FollowWords()
    {
//? mailbox
        for (int square = 0; square < 64; square++)
        {
            int piece = PieceOfWord[words[WordOfSquare[square]] & (PieceOfWord.Length - 1)];
            if (piece != squares[square]) Put(piece, square);
        }
//? bitboards
        for (int piece = 1; piece <= 12; piece++)
        {
            long now = words[WordsOfPiece[2 * piece - 2]] & words[WordsOfPiece[2 * piece - 1]];
            for (long changed = now ^ bitboards[piece - 1]; changed != 0; changed &= unchecked(changed - 1))
            {
                int bit = BitOperations.TrailingZeroCount(changed), square = SquareOfBit[bit];
                if ((now >> bit & 1) == 1) Put(piece, square);
                else if (squares[square] == piece) Put(0, square);
            }
            bitboards[piece - 1] = now;
        }
//? all
    }

    // A king that crosses the middle of the board changes every row of its side.
    private void FollowKing(int viewer)
    {
        int flip = 56 * viewer + (kings[viewer] % 8 >= 4 ? 7 : 0);
        if (hasSums[viewer] && flips[viewer] == flip) return;
        hasSums[viewer] = true;
        flips[viewer] = flip;
        Array.Copy(Weights, BiasRow * Width, sums, viewer * Width, Width);
        for (int square = 0; square < 64; square++)
        {
            if (squares[square] != 0) Count(viewer, squares[square], square, 1);
        }
    }

    // Piece 0 empties the square.
    private void Put(int piece, int square)
    {
        if (squares[square] != 0) CountForBoth(squares[square], square, -1);
        if (piece != 0) CountForBoth(piece, square, 1);
        if (piece >= WhiteKing) kings[piece - WhiteKing] = square;
        squares[square] = piece;
    }

    private void CountForBoth(int piece, int square, int sign)
    {
        Count(0, piece, square, sign);
        Count(1, piece, square, sign);
        pieceCounts[(piece - 1) % 2] += sign;
    }

    // `sign` is 1 to add the piece to one side's sums, and -1 to take it away.
    private void Count(int viewer, int piece, int square, int sign)
    {
        int row = ((piece - 1) ^ viewer) * 64 + (square ^ flips[viewer]);
        for (int unit = 0; unit < Width; unit += Vector<short>.Count)
        {
            var sum = new Vector<short>(sums, viewer * Width + unit);
            var weight = new Vector<short>(Weights, row * Width + unit);
            (sign > 0 ? sum + weight : sum - weight).CopyTo(sums, viewer * Width + unit);
        }
    }
}
