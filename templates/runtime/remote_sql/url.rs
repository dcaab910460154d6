//! A database server's URL. No message quotes it, as it may hold a password.

use std::net::IpAddr;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// How one engine's URLs are written.
pub struct Syntax {
    /// The usual one comes first.
    pub schemes: &'static [&'static str],
    port: u16,
    /// Passed on to the driver, which would ignore any other in silence.
    options: &'static [&'static str],
    /// The `sslmode` that encrypts if it can, and the one that also checks who answers.
    modes: [&'static str; 2],
}

pub const POSTGRES: Syntax = Syntax {
    schemes: &["postgres", "postgresql"],
    port: 5432,
    options: &["application_name", "options", "sslcert", "sslkey", "sslmode", "sslrootcert"],
    modes: ["prefer", "verify-full"],
};

pub const MYSQL: Syntax = Syntax {
    schemes: &["mysql", "mariadb"],
    port: 3306,
    options: &["collation", "socket", "sslca", "sslcert", "sslkey", "sslmode"],
    modes: ["preferred", "verify_identity"],
};

#[derive(Clone)]
pub struct Url {
    scheme: &'static str,
    user: String,
    password: Option<String>,
    /// A name, an address or the folder of a socket.
    host: String,
    port: u16,
    pub database: String,
    options: Vec<(String, String)>,
}

impl Url {
    /// The error completes a sentence about the setting.
    pub fn parse(text: &str, syntax: &Syntax) -> Result<Self, String> {
        let scheme = syntax.schemes[0];
        let shape = || {
            format!(
                "must be {scheme}://USER:PASSWORD@HOST:PORT/DATABASE, with any `?` or `%` in the \
                 password percent-encoded"
            )
        };
        let (written, rest) = text.trim().split_once("://").ok_or_else(shape)?;
        if !syntax.schemes.contains(&written.to_lowercase().trim_start_matches("jdbc:")) {
            return Err(format!(
                "must start with `{scheme}://`, as the server is generated for that"
            ));
        }
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (credentials, place) = place.rsplit_once('@').unwrap_or(("", place));
        let (user, password) = credentials.split_once(':').unzip();
        let (server, database) = place.split_once('/').unwrap_or((place, ""));
        let (host, port) = server.rsplit_once(':').filter(|_| !server.ends_with(']')).unzip();
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut url = Self {
            scheme,
            user: decode(user.unwrap_or(credentials)),
            password: password.map(decode),
            host: decode(host.unwrap_or(server)).trim_matches(['[', ']']).to_owned(),
            port: port.map_or(Ok(syntax.port), str::parse).map_err(|_| shape())?,
            database: decode(database),
            options: Vec::new(),
        };
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').ok_or_else(shape)?;
            url.set(&name.to_lowercase().replace('-', ""), decode(value), syntax)?;
        }
        if url.host.is_empty() || url.database.is_empty() {
            return Err(shape());
        }
        if url.option("sslmode").is_none() {
            let mode = syntax.modes[usize::from(!url.is_local())];
            url.options.push(("sslmode".to_owned(), mode.to_owned()));
        }
        Ok(url)
    }

    fn set(&mut self, name: &str, value: String, syntax: &Syntax) -> Result<(), String> {
        match name {
            "user" => self.user = value,
            "password" => self.password = Some(value),
            "host" => self.host = value,
            "currentschema" => {
                return self.set("options", format!("-csearch_path={value}"), syntax);
            }
            "ssl" | "usessl" if value == "true" => {
                self.options.insert(0, ("sslmode".to_owned(), syntax.modes[1].to_owned()));
            }
            _ if syntax.options.contains(&name) => self.options.push((name.to_owned(), value)),
            _ => {
                let known = syntax.options.join(", ");
                return Err(format!("takes no options but user, password, host, {known}"));
            }
        }
        Ok(())
    }

    fn option(&self, name: &str) -> Option<&str> {
        self.options.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    fn is_local(&self) -> bool {
        self.host.eq_ignore_ascii_case("localhost")
            || self.host.starts_with('/')
            || self.host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    /// Without credentials. `options` stays, as it can choose the schema.
    pub fn address(&self) -> String {
        let Self { scheme, database, .. } = self;
        let choices = ["options", "socket"].into_iter().filter_map(|name| self.option(name));
        let choices: String = choices.map(|choice| format!(" {choice}")).collect();
        format!("{scheme}://{}/{database}{choices}", self.server())
    }

    /// As the driver reads it, with the password.
    pub fn for_driver(&self) -> String {
        let password = self.password.as_ref().map(|password| format!(":{}", encode(password)));
        let options = self.options.iter().map(|(name, value)| format!("{name}={}", encode(value)));
        format!(
            "{}://{}{}@{}/{}?{}",
            self.scheme,
            encode(&self.user),
            password.unwrap_or_default(),
            self.server(),
            encode(&self.database),
            options.collect::<Vec<_>>().join("&"),
        )
    }

    fn server(&self) -> String {
        match &self.host {
            folder if folder.starts_with('/') => format!("{}:{}", encode(folder), self.port),
            address if address.contains(':') => format!("[{address}]:{}", self.port),
            name => format!("{}:{}", name.to_lowercase(), self.port),
        }
    }
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}
