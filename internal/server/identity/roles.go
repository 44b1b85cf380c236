package identity

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A RoleRule gives the members of a group a PostgreSQL role.
type RoleRule struct{ Group, Role string }

// Roles are rules in order of precedence.
type Roles []RoleRule

// ParseRoleRule reads GROUP=ROLE. The group may hold = itself, as LDAP's do.
func ParseRoleRule(text string) (RoleRule, error) {
	i := strings.LastIndex(text, "=")
	rule := RoleRule{Group: strings.TrimSpace(text[:max(i, 0)]), Role: strings.TrimSpace(text[i+1:])}
	if rule.Group == "" || rule.Role == "" {
		return RoleRule{}, fmt.Errorf("write GROUP=ROLE, not %q", text)
	}
	return rule, CheckRole(rule.Role)
}

// CheckRole refuses the one name that PostgreSQL does not take for a role's.
func CheckRole(role string) error {
	if role == "none" {
		return errors.New(`to PostgreSQL the role "none" means the role that logged in: name a real one`)
	}
	return nil
}

// Of returns the role of the first rule that matches the user, or "".
func (r Roles) Of(u User) string {
	for _, rule := range r {
		if slices.Contains(u.Groups, rule.Group) {
			return rule.Role
		}
	}
	return ""
}

// Names returns each role once, in order.
func (r Roles) Names() []string {
	var names []string
	for _, rule := range r {
		if !slices.Contains(names, rule.Role) {
			names = append(names, rule.Role)
		}
	}
	return names
}
