//! Finds which OS user is at the other end of a loopback connection.
//!
//! On Linux, a sign-in link that is clicked in a terminal passes through a command line, which every user can read.
//! This check stops another user from using the link first.

/// Whether Linux reports that another user owns the connection from `port` to `our_port`. Root is trusted: it has full
/// access anyway, and it runs the port forwarding of some virtual machines.
#[cfg(target_os = "linux")]
pub fn is_another_user(port: u16, our_port: u16) -> bool {
    let trusted = [0, rustix::process::geteuid().as_raw()];
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(std::fs::read_to_string);
    let rows = tables.iter().flatten().flat_map(|table| table.lines());
    rows.filter_map(connection)
        .any(|(ports, user)| ports == (port, our_port) && !trusted.contains(&user))
}

#[cfg(not(target_os = "linux"))]
pub fn is_another_user(_port: u16, _our_port: u16) -> bool {
    false
}

/// Parses a row of `/proc/net/tcp` into its local and remote ports and its user id.
#[cfg(target_os = "linux")]
fn connection(row: &str) -> Option<((u16, u16), u32)> {
    let fields = Vec::from_iter(row.split_whitespace());
    let port = |at: usize| u16::from_str_radix(fields.get(at)?.split_once(':')?.1, 16).ok();
    Some(((port(1)?, port(2)?), fields.get(7)?.parse().ok()?))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn a_row_gives_its_ports_and_its_user() {
        let row = "  7: 0100007F:C350 0100007F:5952 01 00000000:00000000 00:00000000 00000000  1001  0 9 1";
        assert_eq!(super::connection(row), Some(((50000, 22866), 1001)));
        assert_eq!(super::connection("  sl  local_address rem_address   st tx_queue"), None);
    }
}
