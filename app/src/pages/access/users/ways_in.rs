//! A user's passkeys, sessions and tokens, on their own profile and on an Admin's page about them.

use holdfast_model::{
    access::{Account, Action, PasskeyView, SessionView, TokenView},
    resources::IdentityProvider,
};
use leptos::{prelude::*, server_fn::ServerFn};

use super::actions::{IssueToken, RemovePasskey, RenamePasskey, RevokeSession, RevokeToken, UnlinkIdentity};
use crate::{
    components::*,
    pages::sign_in::{BeginLink, passkey_button},
    protocol::Ceremony,
    text::counted,
    web::Visit,
};

const TOKEN_DAYS: [usize; 5] = [1, 7, 30, 90, 365];

struct Cards<'a> {
    visit: &'a Visit,
    account: &'a Account,
    is_own: bool,
}

/// A dialog that takes one way in away.
struct Removal {
    label: &'static str,
    title: String,
    consequence: &'static str,
    action: &'static str,
    id: String,
    refusal: Option<String>,
}

pub fn cards(visit: &Visit, account: &Account) -> AnyView {
    let cards = Cards { visit, account, is_own: account.user.id == visit.caller.user_id };
    let is_person = account.user.provider != IdentityProvider::ServiceAccount;
    (is_person.then(|| (cards.passkeys(), cards.sessions())), cards.tokens(is_person)).into_any()
}

fn item(id: &str, title: impl IntoView + 'static, detail: impl IntoView + 'static, buttons: AnyView) -> AnyView {
    view! {
        <li id=format!("way-{id}")>
            <div>
                <p class="font-medium">{title}</p>
                <p class="hint">{detail}</p>
            </div>
            <span class="actions compact">{buttons}</span>
        </li>
    }
    .into_any()
}

impl Cards<'_> {
    fn obstacle(&self, action: Action) -> Option<String> {
        self.visit.obstacle(action).filter(|_| !self.is_own)
    }

    fn removal(&self, Removal { label, title, consequence, action, id, refusal }: Removal) -> AnyView {
        let (dialog, user) = (format!("remove-{id}"), self.account.user.id.clone());
        view! {
            <Dialog id=dialog label refusal title action danger=true>
                <p>{consequence}</p>
                <Hidden name="user" value=user />
                <Hidden name="id" value=id />
            </Dialog>
        }
        .into_any()
    }

    fn passkeys(&self) -> AnyView {
        let passkeys = self.account.passkeys.iter().cloned().map(|passkey| self.passkey(passkey));
        let content = items_or(passkeys.chain(self.identity()), remark("No passkey yet."));
        let add = self.is_own.then(|| {
            let button = passkey_button(&self.visit.holdfast, Ceremony::Add, "/profile".to_owned());
            view! {
                <div id="add-passkey" class="actions border-t px-4 py-3">
                    {button}
                </div>
            }
        });
        view! {
            <Card id="passkeys" title="Ways to sign in">
                {content}
                {add}
            </Card>
        }
        .into_any()
    }

    fn passkey(&self, PasskeyView { id, label, created_at, last_used_at, is_last }: PasskeyView) -> AnyView {
        let rename = self.is_own.then(|| {
            let (dialog, id, label) = (format!("rename-{id}"), id.clone(), label.clone());
            view! {
                <Dialog id=dialog label="Rename" title="Rename this passkey" action=RenamePasskey::PATH>
                    <Hidden name="id" value=id />
                    <Field label="Label" path="label">
                        <Input name="label" value=label />
                    </Field>
                </Dialog>
            }
        });
        let last =
            if self.is_own { "It is your last way in" } else { "It is their last way in; make a new link first" };
        let remove = self.removal(Removal {
            label: "Remove",
            title: format!("Remove {label}?"),
            consequence: "It will no longer sign anyone in. Sessions that it began go on until you revoke them.",
            action: RemovePasskey::PATH,
            id: id.clone(),
            refusal: self.obstacle(Action::RevokeSessions).or(is_last.then(|| last.to_owned())),
        });
        let used = last_used_at.map(|at| {
            view! {
                ", last used "
                <Ago at />
            }
        });
        item(
            &id,
            label,
            view! {
                "Passkey, added "
                <Ago at=created_at />
                {used}
            },
            (rename, remove).into_any(),
        )
    }

    fn identity(&self) -> Option<AnyView> {
        let Some(issuer) = self.account.issuer.clone() else {
            let provider = self.visit.holdfast.provider_name().filter(|_| self.is_own)?;
            let link = view! {
                <Form action=BeginLink::PATH class="">
                    <Button label="Link" />
                </Form>
            };
            return Some(item("identity", provider, "Not linked", link.into_any()));
        };
        let unlink = self.removal(Removal {
            label: "Unlink",
            title: format!("Unlink {issuer}?"),
            consequence: "That identity will no longer open this account.",
            action: UnlinkIdentity::PATH,
            id: "identity".to_owned(),
            refusal: self.obstacle(Action::RevokeSessions),
        });
        Some(item("identity", issuer, "Linked", unlink))
    }

    fn sessions(&self) -> AnyView {
        let session = |SessionView { id, device, created_at, last_seen_at, expires_at, is_current }| {
            let revoke = self.removal(Removal {
                label: "Revoke",
                title: format!("Sign {device} out?"),
                consequence: "It is signed out at once, on open pages too.",
                action: RevokeSession::PATH,
                id: id.clone(),
                refusal: self.obstacle(Action::RevokeSessions),
            });
            let mark = is_current.then(|| {
                view! {
                    " "
                    <Badge look=Look::new(Tone::Accent, Glyph::Eye, "This browser") />
                }
            });
            let times = view! {
                "Signed in "
                <Ago at=created_at />
                ", seen "
                <Ago at=last_seen_at />
                ", ends "
                <Ago at=expires_at />
            };
            item(&id, (device, mark), times, revoke)
        };
        let content = items_or(self.account.sessions.iter().cloned().map(session), remark("Not signed in anywhere."));
        view! {
            <Card id="sessions" title="Sessions">
                {content}
            </Card>
        }
        .into_any()
    }

    fn tokens(&self, is_person: bool) -> AnyView {
        let token = |TokenView { id, label, expires_at }| {
            let revoke = self.removal(Removal {
                label: "Revoke",
                title: format!("Revoke {label}?"),
                consequence: "Whatever uses it is refused from now on.",
                action: RevokeToken::PATH,
                id: id.clone(),
                refusal: self.obstacle(Action::ManageTokens),
            });
            let verb = if expires_at > self.visit.now { "Expires " } else { "Expired " };
            item(
                &id,
                label,
                view! {
                    {verb}
                    <Ago at=expires_at />
                },
                revoke,
            )
        };
        let content = items_or(self.account.tokens.iter().cloned().map(token), remark("No API tokens."));
        let refusal = match is_person {
            true => (!self.is_own).then(|| "People issue their own tokens".to_owned()),
            false => self.visit.obstacle(Action::ManageTokens),
        };
        let (user, options) = (self.account.user.id.clone(), options(&TOKEN_DAYS, |days| counted(*days, "day")));
        let aside = view! {
            <Dialog
                id="token"
                label="New token"
                refusal
                title="Issue an API token"
                action=IssueToken::PATH
                confirm="Issue"
            >
                <p>"It can do whatever this account can."</p>
                <Hidden name="user" value=user />
                <Field label="Label" path="label">
                    <Input name="label" placeholder="Where it will be used" />
                </Field>
                <Field label="Lasts" path="days">
                    <Select name="days" options value="90" />
                </Field>
            </Dialog>
        };
        view! {
            <Card id="tokens" title="API tokens" aside=aside.into_any()>
                {content}
            </Card>
        }
        .into_any()
    }
}
