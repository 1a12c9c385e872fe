//! Recording changes nothing in a program, whatever its habits.
