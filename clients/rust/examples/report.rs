//! Drives the client in tests: report THREADS TIMES NAME...
use std::{env, thread, time::Instant};

fn main() {
    let arguments: Vec<String> = env::args().collect();
    let number = |index: usize| arguments[index].parse::<u32>().expect("a number");
    let began = Instant::now();
    thread::scope(|scope| {
        for _ in 0..number(1) {
            scope.spawn(|| {
                for name in (0..number(2)).flat_map(|_| &arguments[3..]) {
                    conan_client::point(name);
                }
            });
        }
    });
    println!("{} ns", began.elapsed().as_nanos());
}
