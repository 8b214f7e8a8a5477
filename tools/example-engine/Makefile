CFLAGS = -O2 -Wall -Wextra

ember: board.o eval.o search.o main.o
	$(CC) -o $@ $^

%.o: %.c ember.h
	$(CC) $(CFLAGS) -c $<
