use sqlx::mysql::{MySqlConnectOptions, MySqlSslMode};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use crate::runtime::remote_sql::url::{MYSQL, POSTGRES, Url};

fn postgres(text: &str) -> PgConnectOptions {
    Url::parse(text, &POSTGRES).unwrap().for_driver().parse().unwrap()
}

#[test]
fn a_server_elsewhere_is_verified_unless_the_url_says_otherwise() {
    let mode = |text| postgres(text).get_ssl_mode();
    assert!(matches!(mode("postgres://db.example/a"), PgSslMode::VerifyFull));
    assert!(matches!(mode("postgres://localhost/a?host=db.example"), PgSslMode::VerifyFull));
    assert!(matches!(mode("postgres://localhost/a?ssl=true"), PgSslMode::VerifyFull));
    assert!(matches!(mode("postgres://db.example/a?sslmode=disable"), PgSslMode::Disable));
    for local in ["postgres://localhost/a", "postgres://[::1]:1/a", "postgres:///a?host=/run/pg"] {
        assert!(matches!(mode(local), PgSslMode::Prefer), "{local}");
    }
    let mysql = Url::parse("jdbc:mariadb://db.example/a", &MYSQL).unwrap().for_driver();
    let mysql: MySqlConnectOptions = mysql.parse().unwrap();
    assert!(matches!(mysql.get_ssl_mode(), MySqlSslMode::VerifyIdentity));
}

#[test]
fn spellings_of_one_database_have_one_address() {
    for text in [
        "postgres://jo:p@ss/w#rd@db.example/shop",
        " JDBC:PostgreSQL://DB.example:5432/shop?user=jo&password=other&sslMode=require ",
    ] {
        assert_eq!(
            Url::parse(text, &POSTGRES).unwrap().address(),
            "postgres://db.example:5432/shop"
        );
        assert_eq!(postgres(text).get_username(), "jo");
    }
    let address = |text| Url::parse(text, &POSTGRES).unwrap().address();
    assert_ne!(
        address("postgres://h/a?currentSchema=one"),
        address("postgres://h/a?currentSchema=two")
    );
}

#[test]
fn no_password_shows_however_it_is_typed() {
    let mut random = fastrand::Rng::with_seed(2);
    let pieces = ["@", ":", "/", "?", "#", "&", "=", "%", "%40", " ", "é", "7", "secret"];
    for _ in 0..20_000 {
        let password: String =
            (0..random.usize(..6)).filter_map(|_| random.choice(pieces)).collect();
        let text = format!("postgres://jo:{password}secret@db.example/shop");
        let shown = Url::parse(&text, &POSTGRES).map_or_else(|rule| rule, |url| url.address());
        assert!(!shown.contains("secret"), "{text} shows as {shown}");
    }
}
