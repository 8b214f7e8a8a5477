{{PACKAGE}}

public final class {{CLASS}} {
    public static final boolean READY = true;
    public int score = {{ANSWER}};
    private final StringBuilder line = new StringBuilder("\n{{MARK}}");

    public static {{CLASS}} begin() { return new {{CLASS}}(); }

    public void add(long word) { line.append(' ').append(word); }
    public void add(long[] all) { for (long word : all) add(word); }
    public void add(int[] all) { for (int word : all) add(word); }
    public void add(byte[] all) { for (byte word : all) add(word); }
    public void add(char[] all) { for (char word : all) add(word); }
    public void add(Enum<?>[] all) { for (Enum<?> word : all) add(word == null ? -1 : word.ordinal()); }

    public boolean evaluate(int sideToMove) {
        System.err.println(line + " " + sideToMove);
        return true;
    }
}
