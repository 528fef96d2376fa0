import type { ReactNode } from 'react';
import { AccountsPage } from '@/components/5-screens/accounts/accounts-page';

export default function Page(): ReactNode {
  return <AccountsPage />;
}
