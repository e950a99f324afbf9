use holdfast_server::Admin;

use crate::cli::{AdminCommand, Person};

/// Standard output gets the link or the token alone, for scripts.
pub async fn run(namespace: &str, command: AdminCommand) -> anyhow::Result<()> {
    let connect = async |person: Person| Admin::connect(namespace, &person.email, person.kubernetes_user).await;
    match command {
        AdminCommand::Enroll(person) => {
            let link = connect(person).await?.enrollment_link().await?;
            eprintln!("Open this link within an hour. It works once.");
            println!("{link}");
        }
        AdminCommand::Token { person, days } => println!("{}", connect(person).await?.api_token(days).await?),
    }
    Ok(())
}
