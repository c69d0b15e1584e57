/** Runs untrusted commands in cleat's sandbox, through libcleat. Start at {@link run.cleat.Cleat}. */
module run.cleat {
    exports run.cleat;
}
