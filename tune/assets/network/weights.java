{{PACKAGE}}

final class {{WEIGHTS_CLASS}} {
    static final boolean READY = {{READY}};
    static final int WIDTH = {{WIDTH}};
    static final int SCALE = {{SCALE}};

    // They are text, since a class cannot hold so many numbers.
    static final String[] ROWS = {
{{ROWS}}
    };
}
