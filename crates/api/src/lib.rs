//! Baton's operations, their errors, and the socket client.
