{{PACKAGE}}

public final class {{CLASS}} {
    public static final boolean READY = {{WEIGHTS_CLASS}}.READY;
    private static final int WIDTH = {{WEIGHTS_CLASS}}.WIDTH;

    // The rows of weights: 768 for the pieces, one of biases, two for each output bucket, and the buckets' biases.
    // In the first rows 1.0 is stored as 255, and in those of the output as 64.
    private static final short[][] ROWS = readRows();
    private static final int BIAS_ROW = 768, OUTPUT_ROW = 769, BUCKETS = 4, ONE = 255, OUTPUT_ONE = 64, WHITE_KING = 11;

    // The engine's own numbering, as `tune` found it.
    private static final int WHITE_TO_MOVE = {{WHITE}};
//? mailbox
    private static final int[] WORD_OF_SQUARE = {
        {{WORD_OF_SQUARE}}
    };
    // By the last bits of a word.
    private static final int[] PIECE_OF_WORD = {
        {{PIECE_OF_WORD}}
    };
//? bitboards
    // A piece stands where both of its two words have a bit.
    private static final int[] WORDS_OF_PIECE = {
        {{WORDS_OF_PIECE}}
    };
    private static final int[] SQUARE_OF_BIT = {
        {{SQUARE_OF_BIT}}
    };
//? all

    private static final ThreadLocal<{{CLASS}}> STATES = ThreadLocal.withInitial({{CLASS}}::new);

    /** The result of {@link #evaluate}. */
    public int score;
    // What the engine has passed.
    private final long[] words = new long[256];
    private int wordCount;
    // The last position that this thread evaluated, with its sums.
    private final short[][] sums = new short[2][WIDTH];
//? bitboards
    private final long[] bitboards = new long[12];
//? all
    private final int[] squares = new int[64], kings = new int[2], pieceCounts = new int[2];
    // What each side XORs into a square, and whether its sums have been computed.
    private final int[] flips = new int[2];
    private final boolean[] hasSums = new boolean[2];

    private static short[][] readRows() {
        short[][] rows = new short[{{WEIGHTS_CLASS}}.ROWS.length][WIDTH];
        for (int row = 0; row < rows.length; row++) {
            String[] numbers = {{WEIGHTS_CLASS}}.ROWS[row].split(",");
            for (int unit = 0; unit < numbers.length; unit++) rows[row][unit] = Short.parseShort(numbers[unit].trim());
        }
        return rows;
    }

    /** This thread's state, ready for the words of a position. */
    public static {{CLASS}} begin() {
        {{CLASS}} state = STATES.get();
        state.wordCount = 0;
        return state;
    }

    public void add(long word) { words[wordCount++] = word; }
    public void add(long[] all) { for (long word : all) add(word); }
    public void add(int[] all) { for (int word : all) add(word); }
    public void add(byte[] all) { for (byte word : all) add(word); }
    public void add(char[] all) { for (char word : all) add(word); }
    public void add(Enum<?>[] all) { for (Enum<?> word : all) add(word == null ? -1 : word.ordinal()); }

    /** Leaves the eval in {@link #score}. It is false if a king is alone, since your own eval knows better how to mate. */
    public boolean evaluate(int sideToMove) {
        followWords();
        if (pieceCounts[0] < 2 || pieceCounts[1] < 2) return false;
        followKing(0);
        followKing(1);
        int mover = sideToMove == WHITE_TO_MOVE ? 0 : 1;
        int bucket = (Math.min(pieceCounts[0] + pieceCounts[1], 32) - 1) * BUCKETS / 32;
        int total = ONE * ROWS[OUTPUT_ROW + 2 * BUCKETS][bucket]
            + output(sums[mover], ROWS[OUTPUT_ROW + 2 * bucket])
            + output(sums[1 - mover], ROWS[OUTPUT_ROW + 2 * bucket + 1]);
        score = (int) Math.round((double) total * {{WEIGHTS_CLASS}}.SCALE / (ONE * ONE * OUTPUT_ONE));
//? for_white
        // The engine's eval is from White's side.
        if (mover == 1) score = -score;
//? all
        return true;
    }

    private static int output(short[] sums, short[] weights) {
        int total = 0;
        for (int unit = 0; unit < WIDTH; unit++) {
            int active = Math.min(Math.max(sums[unit], 0), ONE);
            total += active * active * weights[unit];
        }
        return total;
    }

    private void followWords() {
//? mailbox
        for (int square = 0; square < 64; square++) {
            int piece = PIECE_OF_WORD[(int) words[WORD_OF_SQUARE[square]] & (PIECE_OF_WORD.length - 1)];
            if (piece != squares[square]) put(piece, square);
        }
//? bitboards
        for (int piece = 1; piece <= 12; piece++) {
            long now = words[WORDS_OF_PIECE[2 * piece - 2]] & words[WORDS_OF_PIECE[2 * piece - 1]];
            for (long changed = now ^ bitboards[piece - 1]; changed != 0; changed &= changed - 1) {
                int bit = Long.numberOfTrailingZeros(changed), square = SQUARE_OF_BIT[bit];
                if ((now >>> bit & 1) == 1) put(piece, square);
                else if (squares[square] == piece) put(0, square);
            }
            bitboards[piece - 1] = now;
        }
//? all
    }

    // A king that crosses the middle of the board changes every row of its side.
    private void followKing(int viewer) {
        int flip = 56 * viewer + (kings[viewer] % 8 >= 4 ? 7 : 0);
        if (hasSums[viewer] && flips[viewer] == flip) return;
        hasSums[viewer] = true;
        flips[viewer] = flip;
        System.arraycopy(ROWS[BIAS_ROW], 0, sums[viewer], 0, WIDTH);
        for (int square = 0; square < 64; square++) {
            if (squares[square] != 0) addRow(sums[viewer], row(viewer, squares[square], square));
        }
    }

    // Piece 0 empties the square.
    private void put(int piece, int square) {
        int old = squares[square];
        for (int viewer = 0; viewer < 2; viewer++) {
            if (old != 0) subtractRow(sums[viewer], row(viewer, old, square));
            if (piece != 0) addRow(sums[viewer], row(viewer, piece, square));
        }
        if (old != 0) pieceCounts[(old - 1) % 2]--;
        if (piece != 0) pieceCounts[(piece - 1) % 2]++;
        if (piece >= WHITE_KING) kings[piece - WHITE_KING] = square;
        squares[square] = piece;
    }

    private short[] row(int viewer, int piece, int square) {
        return ROWS[((piece - 1) ^ viewer) * 64 + (square ^ flips[viewer])];
    }

    private static void addRow(short[] sums, short[] row) {
        for (int unit = 0; unit < WIDTH; unit++) sums[unit] += row[unit];
    }

    private static void subtractRow(short[] sums, short[] row) {
        for (int unit = 0; unit < WIDTH; unit++) sums[unit] -= row[unit];
    }
}
