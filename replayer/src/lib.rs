//! Re-executes a trace on a device and times its calls.
