//! Reports state-change points to conan-proxy.
#![forbid(unsafe_code)]

use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::sync::OnceLock;

static MONITOR: OnceLock<Option<UdpSocket>> = OnceLock::new();

/// Reports that the program has reached the named point.
/// It never blocks or panics, and it does nothing outside conan-proxy.
pub fn point(name: &str) {
    if let Some(monitor) = MONITOR.get_or_init(open) {
        if !name.contains('\n') {
            // The program must not notice whether the monitor is there.
            let _ = monitor.send(name.as_bytes());
        }
    }
}

/// Takes only a numeric address, since looking up a name could block.
fn open() -> Option<UdpSocket> {
    let address: SocketAddrV4 = std::env::var("CONAN_MONITOR").ok()?.parse().ok()?;
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).ok()?;
    socket.set_nonblocking(true).ok()?;
    socket.connect(address).ok()?;
    Some(socket)
}
