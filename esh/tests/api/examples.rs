//! The Rust programs among the examples do what they say.

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../../examples/config.rs"]
mod config;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../../examples/game.rs"]
mod game;

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

#[test]
fn the_configuration_is_read() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/config.scm");
    let config = config::read(&path, 3).unwrap();
    assert_eq!((config.worker_count, config.log), (6, config::Log::File("server.log".into())));
    assert_eq!(
        (&config.sites["photos"].ports[..], config.sites["photos"].max_upload),
        (&[8010, 8011][..], Some(20 << 20))
    );
    assert_eq!(config.sites["docs"].max_upload, None);
}

#[test]
fn the_game_keeps_its_world_while_its_rules_change() {
    let script = tempfile::NamedTempFile::new().unwrap();
    let (mut rules, mut world, mut versions) =
        (game::Rules::new(script.path().into()), game::World::default(), 1..);
    let mut save = |text: &str| {
        fs::write(script.path(), text).unwrap();
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(versions.next().unwrap());
        File::open(script.path()).unwrap().set_modified(time).unwrap();
    };
    save(include_str!("../../../examples/game.scm"));
    rules.reload().unwrap();
    (0..4).for_each(|_| rules.update(&mut world, 1.0).unwrap());
    assert_eq!(
        (Vec::from_iter(world.balls.iter().map(|ball| ball.x)), world.bounces),
        (vec![60.0, 0.0, 60.0], 3)
    );

    save("(define (update");
    assert!(rules.reload().is_err());
    rules.update(&mut world, 1.0).unwrap();
    assert_eq!(world.balls[0].x, 40.0);

    save("(define (update world seconds) (set! (.bounces world) 99) (let loop () (loop)))");
    rules.reload().unwrap();
    assert_eq!(rules.update(&mut world, 1.0).unwrap_err().kind(), esh::ErrorKind::TimeLimit);
    assert_eq!(world.bounces, 99);
}
