package profile

// WholeConversation is the grant_lifetime under which a grant outlasts the user's next message.
const WholeConversation = "conversation"
