import type { ReactNode } from 'react';
import { OwnAccountPage } from '@/components/5-screens/accounts/own-account-page';

export default function Page(): ReactNode {
  return <OwnAccountPage />;
}
